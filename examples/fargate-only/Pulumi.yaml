name: safe-eks-fargate-only
runtime:
  name: python
  options:
    virtualenv: ../../.venv
