import os

import pytest

from meigara import private


def test_a_replaced_file_is_the_owners_alone(tmp_path):
    (file := tmp_path / "settings").write_bytes(b"old")
    file.chmod(0o644)
    private.replace(file, b"new")
    assert file.read_bytes() == b"new"
    assert not private.is_exposed(file)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    (file := tmp_path / "settings").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        private.replace(file, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
