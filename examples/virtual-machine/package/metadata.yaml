name: virtual-machine
title: Virtual machine
description: A Linux server in OpenStack that you reach by SSH, with a floating IP if you want one.
category: Compute
version: 1.1.0
container_type: vm
os: Linux
resource_definitions:
  - parameter: flavor
    type: flavor
    count: 1
    availability_zone: {{ availability_zone }}
  - parameter: public_network
    type: floating_ip
    count: 1
