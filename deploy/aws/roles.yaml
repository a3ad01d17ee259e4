AWSTemplateFormatVersion: "2010-09-09"
Description: The least rights that the nodes of ray_cluster.yaml need. Never deployed on AWS; see docs/cluster.md.

Parameters:
  Bucket:
    Type: String
    Description: An existing bucket.
  Prefix:
    Type: String
    Default: cutcurve
    Description: The nodes can touch nothing outside s3://Bucket/Prefix/.

Resources:
  Storage:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
            Resource: {"Fn::Sub": "arn:aws:s3:::${Bucket}/${Prefix}/*"}
          # On the whole bucket, or S3 would answer "denied" instead of "absent" for a record not yet written.
          - Effect: Allow
            Action: [s3:ListBucket]
            Resource: {"Fn::Sub": "arn:aws:s3:::${Bucket}"}

  Autoscaling:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # These two cannot be limited to a resource.
          - Effect: Allow
            Action: [ec2:DescribeInstances, ec2:DescribeInstanceTypes]
            Resource: "*"
          - Effect: Allow
            Action: [ec2:RunInstances]
            Resource: arn:aws:ec2:*:*:instance/*
            Condition: {StringEquals: {"aws:RequestTag/ray-cluster-name": cutcurve}}
          - Effect: Allow
            Action: [ec2:RunInstances]
            Resource:
              - arn:aws:ec2:*::image/*
              - arn:aws:ec2:*:*:key-pair/*
              - arn:aws:ec2:*:*:network-interface/*
              - arn:aws:ec2:*:*:security-group/*
              - arn:aws:ec2:*:*:spot-instances-request/*
              - arn:aws:ec2:*:*:subnet/*
              - arn:aws:ec2:*:*:volume/*
          - Effect: Allow
            Action: [ec2:CreateTags]
            Resource: arn:aws:ec2:*:*:instance/*
            Condition: {StringEquals: {"ec2:CreateAction": RunInstances}}
          - Effect: Allow
            Action: [ec2:CreateTags, ec2:TerminateInstances]
            Resource: arn:aws:ec2:*:*:instance/*
            Condition: {StringEquals: {"aws:ResourceTag/ray-cluster-name": cutcurve}}
          - Effect: Allow
            Action: [iam:PassRole]
            Resource: {"Fn::GetAtt": [WorkerRole, Arn]}
          # Made when an account starts its first spot instance.
          - Effect: Allow
            Action: [iam:CreateServiceLinkedRole]
            Resource: arn:aws:iam::*:role/aws-service-role/spot.amazonaws.com/*
          # The public parameter that names the machine image.
          - Effect: Allow
            Action: [ssm:GetParameters]
            Resource: arn:aws:ssm:*::parameter/aws/service/deeplearning/*

  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns: [{Ref: Storage}, {Ref: Autoscaling}]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ec2.amazonaws.com}}]

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns: [{Ref: Storage}]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ec2.amazonaws.com}}]

  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: cutcurve-head, Roles: [{Ref: HeadRole}]}

  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: cutcurve-worker, Roles: [{Ref: WorkerRole}]}
