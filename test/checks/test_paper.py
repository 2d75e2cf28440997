import yaml

import legkin_ros as lk
from legkin_ros.checks.paper import paper_reach
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.profile.paper import PaperCalibration
from support.cli import legkin
from support.drawing import bundled, own_profile


def test_a_paper_wholly_out_of_reach_is_an_error_and_the_one_proposed_is_not(tmp_path):
    far = own_profile(tmp_path / "far.yaml", paper={"center": [0.9, 0.1]})
    run = legkin("check", far)
    assert run.code == 1 and "only 0% of the paper" in " ".join(run.out.split())
    (finding,) = paper_reach(lk.load(far)).findings
    proposed = yaml.safe_load(finding.mend[finding.mend.index("{") :])
    assert proposed["size"][0] * proposed["size"][1] > 0.15
    mended = lk.load(own_profile(tmp_path / "near.yaml", paper=proposed))
    assert not paper_reach(mended).findings


def test_a_paper_partly_out_of_reach_is_a_warning(tmp_path):
    robot = lk.load(own_profile(tmp_path / "far.yaml", paper={"center": [0.55, 0.0]}))
    (finding,) = paper_reach(robot).findings
    assert finding.severity == "warning" and "only 47%" in finding.message


def test_a_proposal_says_that_a_calibration_would_override_it(tmp_path):
    path = own_profile(tmp_path / "arm.yaml")
    update_calibration(
        lk.load(path), {}, PaperCalibration(center=(0.55, 0), height=0, rpy=(0, 0, 0))
    )
    (finding,) = paper_reach(lk.load(path)).findings
    assert "delete `paper` from the calibration" in finding.mend


def test_so101_reaches_its_paper():
    assert not paper_reach(bundled("so101")).findings
