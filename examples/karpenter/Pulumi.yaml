name: safe-eks-karpenter
runtime:
  name: python
  options:
    virtualenv: ../../.venv
