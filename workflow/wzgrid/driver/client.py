"""Hand a job to server.py and wait for its status: client.py SOCKET WORD...

It runs once for each job, so it imports nothing that is not built into Python.
"""

import _signal
import _socket
import os
import sys

if __name__ == "__main__":
    folder, name = os.path.split(sys.argv[1])
    # A socket's path may have only about 100 bytes.
    os.chdir(folder)
    server = _socket.socket(_socket.AF_UNIX)
    try:
        server.connect(name)
        server.sendall(b"\0".join(map(os.fsencode, sys.argv[2:])))
        server.shutdown(_socket.SHUT_WR)
        sys.exit(int(server.recv(8) or 1))
    except OSError:
        sys.exit(1)
    except KeyboardInterrupt:
        # After any other ending the shell would go on, and record the job as failed.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.raise_signal(_signal.SIGINT)
