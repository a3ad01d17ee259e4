# From the top of the checkout: docker build --file deploy/kuberay/Dockerfile --tag cutcurve:0.1.0 .
FROM rayproject/ray:2.61.0-py311

RUN sudo apt-get update -qq && sudo apt-get install -y -qq libarchive-dev && sudo rm -rf /var/lib/apt/lists/*
COPY --chown=ray pyproject.toml constraints.txt README.md /home/ray/cutcurve/
COPY --chown=ray deploy /home/ray/cutcurve/deploy
COPY --chown=ray selector /home/ray/cutcurve/selector
COPY --chown=ray trainers /home/ray/cutcurve/trainers
RUN pip install --no-cache-dir --constraint /home/ray/cutcurve/constraints.txt /home/ray/cutcurve
