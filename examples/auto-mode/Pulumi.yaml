name: safe-eks-auto-mode
runtime:
  name: python
  options:
    virtualenv: ../../.venv
