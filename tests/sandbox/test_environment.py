from sandbox.environment import create_environment


def test_nothing_of_the_users_account_gets_in(tmp_path, monkeypatch):
    for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_EKS", "AWS_ACCESS_KEY_ID", "PULUMI_ACCESS_TOKEN", "KUBECONFIG"):
        monkeypatch.setenv(name, "the-users")
    monkeypatch.setenv("https_proxy", "the-users")
    monkeypatch.setenv("EDITOR", "kept")
    env = create_environment(tmp_path, region="cn-north-1", pulumi=tmp_path)
    assert "the-users" not in env.values()
    assert (env["EDITOR"], env["AWS_REGION"], env["AWS_EC2_METADATA_DISABLED"]) == ("kept", "cn-north-1", "true")
