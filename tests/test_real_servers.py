"""Against nginx with TLS, HTTP/2 and compression, and through tinyproxy."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import free_port, links, run, wait_until, write_files

import sitewalk

BROTLI = Path("/usr/lib/nginx/modules/ngx_http_brotli_filter_module.so")
NGINX = """
load_module {brotli}; daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  log_format seen '$scheme $server_protocol $request_uri $sent_http_content_encoding $http_x_token $status';
  access_log access.log seen; default_type text/html; root site;
  server {{
    listen 127.0.0.1:{port} ssl http2; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    error_page 497 =200 /plain.html;
    location /gzip {{ gzip on; gzip_min_length 1; }}
    location /br {{ brotli on; brotli_min_length 1; }}
    location /private {{ auth_basic x; auth_basic_user_file users; }}
  }}
}}
"""


def program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not found or (name == "nginx" and not BROTLI.exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: .ci/run lists the packages")
    return found


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def launch():
    with tempfile.TemporaryDirectory() as folder:
        processes = []

        def start(port, *command):
            processes.append(
                subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            wait_until(lambda: listening(port))

        start.folder = Path(folder)
        yield start
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def nginx(launch):
    port, folder = free_port(), launch.folder
    write_files(
        folder,
        {
            "nginx.conf": NGINX.format(port=port, brotli=BROTLI),
            "users": "me:{PLAIN}päss word\n",
            "site/index.html": links("gzip", "br", "private", "a%c3%a9", f"http://127.0.0.1:{port}/down"),
            **{
                f"site/{name}": f"<title>{name}</title>"
                for name in ("gzip", "br", "private", "aé", "plain.html")
            },
        },
    )
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    name = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [program("openssl"), *certificate.split(), *name], cwd=folder, check=True, capture_output=True
    )
    launch(port, program("nginx"), "-p", f"{folder}/", "-e", "stderr", "-c", "nginx.conf")
    return SimpleNamespace(
        url=f"https://127.0.0.1:{port}/",
        cacert=str(folder / "cert.pem"),
        log=lambda: (folder / "access.log").read_text().splitlines(),
    )


@pytest.fixture
def proxy(launch):
    port = free_port()
    write_files(
        launch.folder,
        {"proxy.conf": f'Port {port}\nListen 127.0.0.1\nBasicAuth me word\nLogFile "proxy.log"\n'},
    )
    launch(port, program("tinyproxy"), "-d", "-c", "proxy.conf")
    return SimpleNamespace(
        url=f"http://me:word@127.0.0.1:{port}", log=(launch.folder / "proxy.log").read_text
    )


def test_tls_http2_compression_and_login(nginx):
    crawl = sitewalk.crawl(nginx.url, cacert=nginx.cacert, auth="me:päss word", headers={"X-Token": "t"})
    assert [page.title for page in crawl.pages()] == ["", "gzip", "br", "private", "aé", "plain.html"]
    assert {
        "https HTTP/2.0 /gzip gzip t 200",
        "https HTTP/2.0 /br br t 200",
        "https HTTP/2.0 /a%c3%a9 - t 200",
    } < set(nginx.log())
    downgraded = [line.split()[4] for line in nginx.log() if line.startswith("http ")]
    assert downgraded and set(downgraded) == {"-"}


def test_certificates_are_verified(nginx, monkeypatch):
    done = run(nginx.url)
    assert done.returncode == 3 and "TLS" in done.stderr and "--cacert" in done.stderr
    assert run(nginx.url.replace("127.0.0.1", "localhost"), "--cacert", nginx.cacert).returncode == 3
    assert run(nginx.url, "--insecure").returncode == 0
    monkeypatch.setenv("SSL_CERT_FILE", nginx.cacert)
    assert run(nginx.url).returncode == 0


def test_https_through_a_proxy(nginx, proxy):
    assert (
        len(sitewalk.crawl(nginx.url, cacert=nginx.cacert, proxy=proxy.url, output="c.db").link_counts()) >= 4
    )
    assert "CONNECT 127.0.0.1" in proxy.log() and b"me:word" not in Path("c.db").read_bytes()
    assert "TLS" in run(nginx.url, "--proxy", proxy.url).stderr
    assert "proxy" in run(nginx.url, "--proxy", proxy.url.replace("word", "wrong"), "--retries", 0).stderr


def test_the_usual_proxy_variables(serve, proxy, monkeypatch):
    site = serve({"/": links("/a%c3%a9")}, "page")
    monkeypatch.setenv("http_proxy", proxy.url)
    sitewalk.crawl(site.url)
    assert site.paths == ["/", "/a%c3%a9"] and all(request.headers["Via"] for request in site.log)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sitewalk.crawl(site.url)
    assert site.log[-1].headers["Via"] is None
