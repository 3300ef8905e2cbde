from sparsomics.fitting import progress


def test_only_a_slow_loop_reports_progress(caplog, monkeypatch):
    now = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    caplog.set_level("INFO")
    for seconds in progress.with_progress([1, 1, 20, 1], "tasks done"):
        now += seconds
    assert caplog.messages == ["3 of 4 tasks done"]
