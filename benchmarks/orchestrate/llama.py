"""orchestrate against a real llama.cpp server, with a tiny model and a window that overflows.

Installs llama.cpp from conda-forge (needs micromamba) and the model from Hugging Face, all in a
throwaway folder, unless --server and --gguf name them.
"""

import argparse
import json
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from benchmarks.common.peer import peer
from benchmarks.common.product import Json, program
from benchmarks.common.records import write_record
from benchmarks.orchestrate import model_loop

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DOWNLOAD = ("import sys, huggingface_hub as hub; hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], "
            "allow_patterns=['*.json', 'model.safetensors'])")


def install_server(folder: Path) -> Path:
    subprocess.run(["micromamba", "create", "-qy", "-p", str(folder / "llama"), "-c", "conda-forge",
                    "llama.cpp=*=cpu*"], check=True)
    return folder / "llama/bin/llama-server"


def install_model(folder: Path) -> Path:
    with peer("gguf") as programs:
        if not programs:
            raise SystemExit("the PyPI package gguf is needed to convert the model")
        python, source, gguf = str(programs / "python"), str(folder / "model"), folder / "model.gguf"
        subprocess.run([python, "-m", "pip", "install", "--quiet", "huggingface_hub"], check=True)
        subprocess.run([python, "-c", DOWNLOAD, MODEL, source], check=True)
        subprocess.run([python, str(Path(__file__).with_name("to_gguf.py")), source, str(gguf)], check=True)
    return gguf


@contextmanager
def serving(server: Path, gguf: Path, window: int, threads: int) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [str(server), "-m", str(gguf), "-c", str(window), "-np", "1", "-t", str(threads),
               "--seed", "1", "--host", "127.0.0.1", "--port", str(port)]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None:
                try:
                    direct.open(f"http://127.0.0.1:{port}/health").close()
                    yield f"http://127.0.0.1:{port}/v1"
                    return
                except urllib.error.URLError:
                    time.sleep(0.5)
            raise SystemExit(f"llama-server exited with {child.returncode}")
        finally:
            child.kill()


def orchestrate(folder: Path, flags: list[str]) -> Json:
    command = [str(program()), "orchestrate", "/usr/bin/ls", "--goal", "map the loader", "--json",
               "--max-sessions", "2", "--max-turns", "3", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    return {"status": done.returncode, **json.loads(done.stdout)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", type=Path, help="an existing llama-server")
    parser.add_argument("--gguf", type=Path, help=f"an existing conversion of {MODEL}")
    parser.add_argument("--window", type=int, default=2048)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--targets", type=int, default=2, help="how many go through model_loop as well")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        server, gguf = args.server or install_server(folder), args.gguf or install_model(folder)
        with serving(server, gguf, args.window, args.threads) as url:
            flags = ["--driver", "openai", "--base-url", url, "--api-key", "none"]
            results = {"model": MODEL, "window": args.window, "orchestrate": orchestrate(folder, flags),
                       "model_loop": model_loop.measure(model_loop.TARGETS[:args.targets],
                                                        model_loop.GOALS[:1], [*flags, "--rounds", "2"])}
    print(write_record("llama", results))


if __name__ == "__main__":
    main()
