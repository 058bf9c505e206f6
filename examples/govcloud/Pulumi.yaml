name: safe-eks-govcloud
runtime:
  name: python
  options:
    virtualenv: ../../.venv
