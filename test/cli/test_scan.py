from support.cli import legkin
from support.hardware import arm, running_emulator


def test_scan_lists_the_servos(tmp_path):
    with running_emulator(arm("unitree_go"), tmp_path, physics=False):
        options = ["--port", tmp_path / "port", "--protocol", "unitree_go", "--timeout", 1]
        outcome = legkin("scan", *options, "--json")
    assert outcome.code == 0
    assert outcome.json["servos"] == [
        {"baud": 4_000_000, "id": id, "model": "GO-M8010-6"} for id in (1, 2)
    ]


def test_a_silent_bus_is_a_failed_job(tmp_path):
    with running_emulator(arm("text"), tmp_path, physics=False):
        outcome = legkin("scan", "--port", tmp_path / "port", "--protocol", "unitree_go", "--json")
    assert (outcome.code, outcome.json) == (1, {"servos": []})
    assert "check their power" in outcome.err


def test_a_missing_port_and_a_protocol_without_replies_are_bad_input(tmp_path):
    for protocol, why in ("feetech", "no such port"), ("text", "nothing to scan"):
        outcome = legkin("scan", "--port", tmp_path / "none", "--protocol", protocol)
        assert outcome.code == 2 and why in outcome.err
