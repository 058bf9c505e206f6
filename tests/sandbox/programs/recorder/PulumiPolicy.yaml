runtime: python
description: Writes what the engine shows a policy pack to the file that RECORDING names.
