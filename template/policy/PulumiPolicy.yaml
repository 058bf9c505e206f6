description: Proves at preview that an EKS cluster will work, and that it is not too open.
runtime:
  name: python
  options:
    virtualenv: ../venv  # the project's own, so there is nothing more to install
