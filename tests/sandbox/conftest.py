import textwrap

import pytest


@pytest.fixture
def program(tmp_path):
    """Writes a Pulumi program, with the usual imports, into a new folder."""

    def write(source):
        folder = tmp_path / f"program-{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        imports = "import pulumi\nimport pulumi_aws as aws\nconfig = pulumi.Config()\n"
        (folder / "__main__.py").write_text(imports + textwrap.dedent(source))
        return folder

    return write
