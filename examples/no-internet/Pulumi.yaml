name: safe-eks-no-internet
runtime:
  name: python
  options:
    virtualenv: ../../.venv
