import time
from concurrent.futures import ThreadPoolExecutor

from sandbox import tools


def test_concurrent_first_users_share_one_download_and_discard_a_broken_one(tmp_path, monkeypatch):
    downloads = []

    def download(tool):
        downloads.append(tool.folder.exists())
        time.sleep(0.1)
        tool.folder.mkdir()

    monkeypatch.setattr(tools, "HOME", tmp_path)
    monkeypatch.setattr(tools.Tool, "_download", download)
    tools.PULUMI.folder.mkdir()  # as an interrupted download leaves it
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: tools.PULUMI.install(), range(4))) == {tools.PULUMI.folder}
    assert downloads == [False]
