def test_sync_without_a_source_names_the_setting(meigara):
    ran = meigara("sync")
    assert (ran.code, "markets.jp.source" in ran.err) == (2, True)


def test_sync_stops_at_its_date_and_goes_on_past_a_failed_market(live, jq, meigara):
    live.configure(contact="")
    ran = meigara("sync", "--date", "2025-05-08")
    assert ran.out == "jp: prices reach 2025-05-08. Added 1 listings, 2 prices, 0 statements.\n"
    assert (ran.code, "sources.sec.contact" in ran.err) == (2, True)


def test_reload_takes_in_a_correction_from_before_the_overlap(live, jq, meigara):
    live.sync("jp")
    jq.trade("99990", "2025-05-07", "2025-05-07", 999.0)
    assert meigara("sync", "--market", "jp", "--reload").code == 0
    assert live.closes("jp", "9999")["2025-05-07"] == 999
