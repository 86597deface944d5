"""`--smtlib` with a real Dask scheduler, on loopback."""

from test_cluster import cluster  # noqa: F401
from test_evidence import COUNT, checked, files_of


def test_a_cluster_sends_its_queries_home(cluster, tmp_path):  # noqa: F811
    remote = checked(COUNT, smtlib=tmp_path / "remote", scheduler=cluster[0])
    assert files_of(remote) == files_of(checked(COUNT, smtlib=tmp_path / "local")) != set()
    assert all((tmp_path / "remote" / name).is_file() for name in files_of(remote))
