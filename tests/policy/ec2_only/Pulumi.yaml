name: ec2-only
runtime: python
