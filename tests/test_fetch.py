import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sksubtype.datasets import fetch_geo

MATRIX = gzip.compress(
    b'!Series_title\t"A study"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
    b'!Sample_characteristics_ch1\t"time: 3"\t"event: 0"\n'
    b'!Sample_characteristics_ch1\t"event: 1"\t"time: 9"\n'
    b'!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"117_at"\t7.5\t8\n!series_matrix_table_end\n'
)
ANSWERS = {  # the body, and the length that the server claims
    "/series/GSE50nnn/GSE50081/matrix/GSE50081_series_matrix.txt.gz": (MATRIX, len(MATRIX)),
    "/series/GSEnnn/GSE1/matrix/GSE1_series_matrix.txt.gz": (MATRIX[:40], len(MATRIX)),
    "/series/GSEnnn/GSE2/matrix/GSE2-GPL5_series_matrix.txt.gz": (MATRIX[:40], 40),
    "/series/GSEnnn/GSE3/matrix/GSE3_series_matrix.txt.gz": (b"<html>", 6),
}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.seen.append(self.path)
            body, length = ANSWERS.get(self.path, (b"", 0))
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.seen, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield httpd
        httpd.shutdown()


def test_a_series_is_downloaded_once(server, tmp_path, capsys):
    for _ in range(2):
        expression, clinical = fetch_geo("gse50081", cache=tmp_path, url=server.url, progress=True)
        assert expression["117_at"].tolist() == [7.5, 8]
        assert clinical.to_dict("list") == {"time": [3, 9], "event": [1, 0]}
    assert len(server.seen) == 1
    assert "GSE50081:" in capsys.readouterr().err


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["GSE1"], "Could not download|cut-short"),
        (["GSE2", "GPL5"], "cut-short"),
        (["GSE3"], "did not give a series matrix"),
        (["GSE2"], "404.*platform="),
        (["GDS507"], "not a GEO series"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, names, message):
    with pytest.raises((OSError, ValueError), match=message):
        fetch_geo(*names, cache=tmp_path, url=server.url)
    assert not list(tmp_path.iterdir())
