# An AWS cluster: a CPU head, and GPU workers that exist only while there is work. See docs/cluster.md.
# It has been checked against Ray's schema and botocore's model of EC2, but never run on AWS.
#
# Once:       aws cloudformation deploy --stack-name cutcurve --template-file deploy/aws/roles.yaml \
#                 --capabilities CAPABILITY_NAMED_IAM --parameter-overrides Bucket=YOUR_BUCKET
# Start:      ray up ray_cluster.yaml          (in this folder)
# Tunnel:     ray dashboard ray_cluster.yaml
# Tear down:  ray down ray_cluster.yaml

cluster_name: cutcurve  # deploy/aws/roles.yaml lets the head manage instances of this name only.
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

# Ray's security group admits SSH from anywhere, and all else from its own members only.
provider:
  type: aws
  region: us-west-2
  availability_zone: us-west-2a,us-west-2b,us-west-2c
  cache_stopped_nodes: false  # Terminate: a stopped node's disk is still paid for.

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It drives the run, and trains nothing.
    node_config:
      <<: &machine
        ImageId: resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - DeviceName: /dev/sda1
            Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
      InstanceType: m6i.xlarge
      # Without a profile, Ray would give the head AmazonEC2FullAccess and AmazonS3FullAccess.
      IamInstanceProfile: {Name: cutcurve-head}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1}
    node_config:
      <<: *machine
      InstanceType: g5.xlarge
      IamInstanceProfile: {Name: cutcurve-worker}
      # A reclaimed worker costs the epoch that it was in. Remove this line for on-demand instances.
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/cutcurve/deploy: deploy
  ~/cutcurve/selector: selector
  ~/cutcurve/trainers: trainers
  ~/cutcurve/constraints.txt: constraints.txt
  ~/cutcurve/MLproject: MLproject
  ~/cutcurve/pyproject.toml: pyproject.toml
  ~/cutcurve/python_env.yaml: python_env.yaml
  ~/cutcurve/README.md: README.md
rsync_exclude: ["**/__pycache__"]

# Every list is given, since Ray's defaults install a nightly Ray and open the dashboard on every address.
setup_commands:
  - sudo apt-get update -qq && sudo apt-get -o DPkg::Lock::Timeout=600 install -y -qq python3-venv libarchive13t64
  - python3 -m venv ~/venv
  - ~/venv/bin/pip install --quiet --constraint ~/cutcurve/constraints.txt --editable ~/cutcurve
  - grep -q venv/bin/activate ~/.bashrc || echo 'source ~/venv/bin/activate' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
