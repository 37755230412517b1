"""Times spamnb's servers beside SpamAssassin's and rspamd's Bayes classifiers, one present-day message at a time.

Usage: python benchmarks/daemons.py CORPORA_DIR

Each learns every fourth message, and is asked once about as many others. The peers run their Bayes classifiers
alone, with no rules and no network tests. It needs Debian's spamd, rspamd and redis-server, and must run as root.
"""

import http.client
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean, median

import corpora

SPAMASSASSIN = """
loadplugin Mail::SpamAssassin::Plugin::Check
loadplugin Mail::SpamAssassin::Plugin::Bayes
bayes_path {folder}/bayes
bayes_auto_learn 0
bayes_auto_expire 0
bayes_min_ham_num 1
bayes_min_spam_num 1
body BAYES eval:check_bayes('0.5', '1.00')
"""
RSPAMD = """
options {{
  filters = ""; url_tld = "/usr/share/rspamd/effective_tld_names.dat"; tempdir = "{folder}"; hs_cache_dir = "{folder}";
  pidfile = "{folder}/pid"; control_socket = "{folder}/control"; dns {{ nameserver = ["127.0.0.1:{closed_port}"]; }}
}}
logging {{ type = "file"; filename = "{folder}/log"; level = "error"; }}
actions {{ add_header = 6; }}
classifier "bayes" {{
  tokenizer {{ name = "osb"; }}
  backend = "redis"; servers = "{folder}/redis"; new_schema = true; min_tokens = 11; min_learns = 1;
  statfile {{ symbol = "BAYES_HAM"; spam = false; }}
  statfile {{ symbol = "BAYES_SPAM"; spam = true; }}
}}
worker "normal" {{ bind_socket = "{folder}/scanner mode=0666"; count = 1; }}
worker "controller" {{ bind_socket = "{folder}/controller mode=0666"; count = 1; secure_ip = "127.0.0.1"; }}
"""


@contextmanager
def running(command, path, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as server:
        try:
            while not os.path.exists(path):
                if server.poll() is not None:
                    sys.exit(f"{command[0]} did not start")
                time.sleep(0.1)
            time.sleep(2)
            yield
        finally:
            server.terminate()


def post(path, route, raw):
    client = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as client.sock:
        client.sock.connect(str(path))
        client.request("POST", route, raw)
        return client.getresponse().read()


def spamnb(stack, folder, training):
    (folder / "index").write_text("".join(f"{label} {path}\n" for label, path in training))
    command = [corpora.SPAMNB, "--db", folder / "spamnb.db"]
    corpora.cost([*command, "train", folder / "index"], stderr=subprocess.DEVNULL)
    stack.enter_context(corpora.serving(command, folder / "serve"))
    return {"`spamnb serve`": partial(corpora.ask_spamd, folder / "serve")}


def spamassassin(stack, folder, training):
    (rules := folder / "rules").mkdir()
    (rules / "bayes.cf").write_text(SPAMASSASSIN.format(folder=folder))
    options = ["-L", "-C", rules, f"--siteconfigpath={rules}"]
    for label in ("ham", "spam"):
        paths = [path for each, path in training if each == label]
        corpora.cost(["sa-learn", *options, "-p", folder / "prefs", f"--{label}", *paths], stderr=subprocess.DEVNULL)
    subprocess.run(["chown", "nobody", *folder.glob("bayes*")], check=True)
    one_child = ["-m", 1, "--max-conn-per-child", 10_000]
    command = ["/usr/sbin/spamd", *options, "-x", "-u", "nobody", *one_child, "-s", "null", "--socketpath"]
    stack.enter_context(running([*command, folder / "spamd"], folder / "spamd"))
    assert any(
        b"BAYES" in corpora.ask_spamd(folder / "spamd", path.read_bytes(), b"SYMBOLS") for _, path in training[-9:]
    )
    return {"SpamAssassin's Bayes": partial(corpora.ask_spamd, folder / "spamd")}


def rspamd(stack, folder, training):
    redis = ["redis-server", "--port", 0, "--save", "", "--unixsocketperm", 777, "--unixsocket", folder / "redis"]
    stack.enter_context(running(redis, folder / "redis", cwd=folder))
    with socket.create_server(("127.0.0.1", 0)) as unused:
        (folder / "rspamd.conf").write_text(RSPAMD.format(folder=folder, closed_port=unused.getsockname()[1]))
    command = ["rspamd", "-f", "-u", "nobody", "-g", "nogroup", "-c", folder / "rspamd.conf", f"--var=DBDIR={folder}"]
    stack.enter_context(running(command, folder / "controller"))
    for label, path in training:
        post(folder / "controller", f"/learn{label}", path.read_bytes())
    assert b"BAYES_SPAM" in post(folder / "scanner", "/checkv2", training[-1][1].read_bytes())
    return {"rspamd's Bayes": partial(post, folder / "scanner", "/checkv2")}


def main(corpora_dir):
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        os.chmod(scratch, 0o777)
        labelled, askers = corpora.today(corpora.unpacked(corpora_dir, scratch, corpora.TODAY)), {}
        for start in (spamnb, spamassassin, rspamd):
            askers |= start(stack, Path(scratch), labelled[::4])
        messages = [path.read_bytes() for _, path in labelled[2::4]]
        times = {name: [1000 * corpora.seconds(ask, raw) for raw in messages] for name, ask in askers.items()}
    yardstick = fmean(times["rspamd's Bayes"])
    corpora.print_table(
        ("server", "median, ms", "mean, ms", "mean over rspamd's"),
        *(
            (name, f"{median(each):.2f}", f"{fmean(each):.2f}", f"{fmean(each) / yardstick:.2f}")
            for name, each in times.items()
        ),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
