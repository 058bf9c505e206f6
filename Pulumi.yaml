name: safe-eks-quickstart
description: Deploys examples/quickstart. Run `make setup` first.
main: examples/quickstart/
runtime:
  name: python
  options:
    virtualenv: .venv
