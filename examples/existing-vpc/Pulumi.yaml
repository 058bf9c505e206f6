name: safe-eks-existing-vpc
runtime:
  name: python
  options:
    virtualenv: ../../.venv
