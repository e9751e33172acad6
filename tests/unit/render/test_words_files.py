import pytest

from meigara.render.wording import Wording, _entries, catalogue


def test_a_key_defined_in_two_folders_is_an_error(tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        words = '[note]\nlate = { en = "Late.", ja = "遅れ。" }'
        (tmp_path / folder / "words.toml").write_text(words, encoding="utf-8")
    with pytest.raises(ValueError, match=r"two.words\.toml defines note\.late"):
        _entries(tmp_path)


def test_every_key_is_found_through_its_own_group():
    words = Wording("ja", "JPY")
    assert [key for key in catalogue("ja") if key not in words] == []
