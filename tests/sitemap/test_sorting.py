from sitemapcrawler.sitemap import sorting


def test_records_past_one_run_come_back_in_order(monkeypatch):
    monkeypatch.setattr(sorting, "RUN_RECORDS", 700)
    records = [(str(number * 7919 % 2000), None) for number in range(2000)]
    with sorting.Sorter() as sorter:
        for record in records:
            sorter.add(record, 4)
        assert list(sorter) == sorted(records)
