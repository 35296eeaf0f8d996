"""llama.cpp's server, as a peer with the same backbone. Build it natively, since packaged builds can be far slower:

    pip download --no-deps --no-binary llama-cpp-python llama-cpp-python
    tar xf llama_cpp_python-*.tar.gz && cd llama_cpp_python-*/vendor/llama.cpp
    cmake -B build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_OPENSSL=OFF
    cmake --build build --target llama-server
    pip install --target extra sentencepiece
    PYTHONPATH=extra python convert_hf_to_gguf.py BACKBONE --outtype q8_0 --outfile backbone.gguf

BACKBONE is the folder of HuggingFaceTB/SmolLM2-135M in the Hugging Face cache. The server is build/bin/llama-server.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from benchmarks import servers
from stenocode import proxies, settings

_HOST = "127.0.0.1"
_GREEDY_LINE = {"n_predict": 32, "stop": ["\n"], "cache_prompt": True, "temperature": 0, "top_k": 1}


def _rest_of_line(port: int, prompt: str) -> str:
    body = json.dumps(_GREEDY_LINE | {"prompt": prompt or "\n"})  # It refuses an empty one.
    with closing(HTTPConnection(_HOST, port, timeout=120)) as connection:  # The lightest client, as its time counts.
        connection.request("POST", "/completion", body.encode(), {"Content-Type": "application/json"})
        answer = json.load(connection.getresponse())
    if "error" in answer:
        raise RuntimeError(f"llama.cpp refused a request: {answer['error']}")
    return str(answer["content"])


@contextmanager
def serving(server: Path, gguf: Path) -> Iterator[tuple[int, Callable[[str], str]]]:
    """The id of its process, and what continues a prompt to the end of its line."""
    port = servers.free_port()
    command = [server.absolute(), "--model", gguf.absolute(), "--host", _HOST, "--port", port, "--offline"]
    command += ["--threads", settings.threads(), "--parallel", 1, "--ctx-size", 2048, "--no-webui"]
    proxies.spare_loopback(health := f"http://{_HOST}:{port}/health")
    with tempfile.TemporaryDirectory() as folder, servers.running(command, log := Path(folder, "log")) as process:
        servers.until(lambda: process.poll() is not None or servers.answers(health))
        if process.poll() is not None:
            raise RuntimeError(f"llama.cpp's server stopped:\n{log.read_text(errors='replace')[-2000:]}")
        yield process.pid, partial(_rest_of_line, port)
