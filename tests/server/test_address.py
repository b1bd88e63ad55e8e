import socket
import sys

import pytest

from pwdist.errors import SettingError
from pwdist_server.address import reserve_address


def test_port_0_reserves_ephemeral_port():
    with reserve_address("localhost", 0) as (host, port):
        assert (host, port > 0) == ("127.0.0.1", True)


def test_port_in_use_fails_startup(server, run_cli):
    result = run_cli("serve", "--port", server.address[1])
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "already in use" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds the reservation")
def test_port_is_reserved_while_another_service_starts(run_cli):
    with reserve_address("127.0.0.1", 0) as address:
        with pytest.raises(SettingError, match="already in use"), reserve_address(*address):
            pass
        result = run_cli("serve", "--port", address[1])
        assert (result.exit_code, "already in use" in result.stderr) == (1, True)
        with pytest.raises(ConnectionRefusedError):  # the reservation queues no connection
            socket.create_connection(address)
    with reserve_address(*address) as second_address:
        assert second_address == address
