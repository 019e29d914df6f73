"""These tests open the page in Chromium, check it with axe-core, and typeset the LaTeX. They skip without:

apt-get install --no-install-recommends chromium chromium-driver fonts-dejavu-core texlive-latex-base poppler-utils
pip install ".[test,browser,notebook]"
npm install --prefix build/axe axe-core@4.14.1
"""
