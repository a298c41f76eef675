name: nexus-wiki
version: 0.2.0
description: Long-term memory as markdown pages that you can read, edit and trust.
pip_dependencies: []
