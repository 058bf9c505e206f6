name: broken
runtime: python
