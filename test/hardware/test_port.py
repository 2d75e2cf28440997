import os
import subprocess
import sys
from contextlib import closing

import pytest

from legkin_ros.hardware import port as port_module
from legkin_ros.hardware.emulator.line import Noise, SerialLine
from legkin_ros.hardware.port import Port, PortError
from legkin_ros.hardware.servos.text.emulator import TextChain


@pytest.fixture
def adapter(tmp_path):
    line = SerialLine(tmp_path / "ttyUSB0", TextChain([]), None, Noise(), 0)
    line.plug_in()
    yield line
    line.hang_up()


def opened(path):
    port = Port(str(path), 4_000_000)
    port.open()
    return closing(port)


def test_a_missing_port_says_where_to_look(tmp_path):
    with pytest.raises(PortError, match=r"ttyUSB9: no such port; plug.*by-id"):
        opened(tmp_path / "ttyUSB9")


def test_a_busy_port_says_so_and_is_free_again_afterwards(adapter):
    with opened(adapter.path), pytest.raises(PortError, match="busy; close the other program"):
        opened(adapter.path)
    with opened(adapter.path) as port:
        assert port.is_open


def test_a_forbidden_port_names_the_group_to_join():
    # In a process of its own, which can give up being root.
    script = """if True:
        import os
        from legkin_ros.hardware.port import Port
        path = os.ttyname(os.openpty()[1])
        os.chmod(path, 0)
        if os.getuid() == 0:
            os.setuid(65534)
        try:
            Port(path, 9600).open()
        except Exception as error:
            print(error)
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "permission denied; run `sudo usermod -aG dialout" in run.stdout


def test_an_ordinary_file_is_refused_and_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("keep")
    with pytest.raises(PortError, match="not a serial port"):
        opened(path)
    assert path.read_text() == "keep"


@pytest.mark.parametrize("use", [Port.discard_input, Port.receive, lambda port: port.send(b"x")])
def test_any_use_of_an_unplugged_port_closes_it_at_once(adapter, use):
    with opened(adapter.path) as port:
        adapter.hang_up()
        with pytest.raises(PortError, match="unplugged"):
            use(port)
        assert not port.is_open


def test_an_adapter_that_takes_no_more_data_blocks_nothing(adapter):
    with opened(adapter.path) as port, pytest.raises(PortError, match="takes no more data"):
        for _ in range(1000):
            port.send(bytes(1000))


def test_an_adapter_is_found_again_under_its_new_name(adapter, tmp_path, monkeypatch):
    (by_id := tmp_path / "by-id").mkdir()
    monkeypatch.setattr(port_module, "BY_ID", by_id)
    (name := by_id / "usb-FTDI_1234").symlink_to(adapter.path)
    with opened(adapter.path) as port:
        adapter.hang_up()
        port.close()
        adapter.path = tmp_path / "ttyUSB1"
        adapter.plug_in()
        name.unlink()
        name.symlink_to(adapter.path)
        port.open()
        port.send(b"hello")
        assert os.read(adapter.fd, 9) == b"hello"


def test_a_port_that_the_makers_sdk_holds_is_refused_and_the_holder_named(adapter):
    script = """if True:
        import sys
        from dynamixel_sdk import PortHandler
        port = PortHandler(sys.argv[1])
        print(port.openPort(), flush=True)
        sys.stdin.read()
    """
    command, pipe = [sys.executable, "-c", script, adapter.path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline() == b"True\n"
        with pytest.raises(PortError, match=rf"busy; .* python.* \(process {holder.pid}\)"):
            opened(adapter.path)
    with opened(adapter.path) as port:
        assert port.is_open
