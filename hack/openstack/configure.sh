# shellcheck shell=bash
# Each service's settings and database. hack/openstack.sh sets DIR, TOOLS and the addresses.

admin_in() { # SECTION
  printf '%s\n' "[$1]" auth_type=password "auth_url=$(url keystone)/v3" username=admin password=test-admin user_domain_id=default
}

project_admin_in() { # SECTION
  admin_in "$1"
  printf '%s\n' project_name=admin project_domain_id=default
}

database() { echo "mysql+pymysql://root@$(url mysql | sed 's|.*/||')/$1"; }

database_in() { # SECTION NAME
  printf '%s\n' "[$1]" "connection=$(database "$2")"
}

settings() { # SERVICE FILE LINE...: the lines begin in [DEFAULT]
  mkdir -p "$DIR/.$1"
  {
    database_in database "$1"
    project_admin_in keystone_authtoken
    printf '%s\n' "www_authenticate_uri=$(url keystone)/v3" interface=public \
      '[oslo_concurrency]' "lock_path=$DIR/.$1" '[oslo_messaging_notifications]' driver=noop \
      '[DEFAULT]' "host=${HOST:-localhost}" my_ip=127.0.0.1 transport_url=fake:// "state_path=$DIR/.$1" "${@:3}"
  } >"$DIR/.$1/$2"
}

configure_keystone() {
  settings keystone keystone.conf '[identity]' password_hash_rounds=4 '[credential]' "key_repository=$DIR/keys" \
    '[fernet_tokens]' "key_repository=$DIR/keys" '[fernet_receipts]' "key_repository=$DIR/keys"
  install -d -m 700 "$DIR/keys"
  for key in 0 1; do head -c 32 /dev/urandom | base64 | tr -d '\n' | tr +/ -_ >"$DIR/keys/$key"; done
  "$TOOLS/bin/keystone-manage" db_sync
  "$TOOLS/bin/keystone-manage" bootstrap --bootstrap-password test-admin --bootstrap-region-id RegionOne \
    --bootstrap-public-url "$(url keystone)/v3" --bootstrap-internal-url "$(url keystone)/v3"
}

configure_heat() {
  settings heat heat.conf auth_encryption_key=0123456789abcdef0123456789abcdef max_stacks_per_tenant=26 \
    "environment_dir=$TOOLS/etc/heat/environment.d" "template_dir=$TOOLS/etc/heat/templates" \
    stack_user_domain_id=default stack_domain_admin=admin stack_domain_admin_password=test-admin \
    '[paste_deploy]' "api_paste_config=$TOOLS/etc/heat/api-paste.ini" \
    '[clients_keystone]' "auth_uri=$(url keystone)/v3" "$(admin_in trustee)"
  "$TOOLS/bin/heat-manage" db_sync
}

configure_glance() {
  settings glance glance-api.conf enabled_backends=file:file '[glance_store]' default_backend=file \
    '[paste_deploy]' flavor=keystone "config_file=$TOOLS/etc/glance/glance-api-paste.ini" \
    '[file]' "filesystem_store_datadir=$DIR/images" '[os_glance_staging_store]' "filesystem_store_datadir=$DIR/staging" \
    '[os_glance_tasks_store]' "filesystem_store_datadir=$DIR/tasks"
  "$TOOLS/bin/glance-manage" --config-file "$DIR/.glance/glance-api.conf" db_sync
}

configure_neutron() {
  settings neutron neutron.conf core_plugin=ml2 service_plugins=router rpc_workers=0 dhcp_agent_notification=false \
    "api_paste_config=$TOOLS/etc/neutron/api-paste.ini" \
    notify_nova_on_port_status_changes=false notify_nova_on_port_data_changes=false \
    '[ml2]' type_drivers=local project_network_types=local extension_drivers=port_security mechanism_drivers=test
  "$TOOLS/bin/neutron-db-manage" --config-file "$DIR/.neutron/neutron.conf" upgrade heads
}

configure_placement() {
  settings placement placement.conf "$(database_in placement_database placement)"
  "$TOOLS/bin/placement-manage" db sync
}

configure_nova() {
  # Neutron's test driver binds ports only on a few hosts, of which this is one.
  HOST=host-ovs-filter-active settings nova nova.conf compute_driver=fake.FakeDriverWithoutFakeNodes \
    allow_resize_to_same_host=true "$(database_in api_database nova_api)" \
    '[wsgi]' "api_paste_config=$TOOLS/etc/nova/api-paste.ini" \
    "$(project_admin_in placement)" "endpoint_override=$(url placement)" "$(project_admin_in neutron)" \
    "$(project_admin_in service_user)" send_service_user_token=true
  cp "$TOOLS/etc/nova/api-paste.ini" "$DIR/.nova/"
  "$TOOLS/bin/nova-manage" api_db sync
  "$TOOLS/bin/nova-manage" cell_v2 map_cell0 --database_connection "$(database nova_cell0)"
  "$TOOLS/bin/nova-manage" cell_v2 create_cell --name cell1
  "$TOOLS/bin/nova-manage" db sync
}

configure_cinder() {
  settings cinder cinder.conf "api_paste_config=$TOOLS/etc/cinder/api-paste.ini" \
    "resource_query_filters_file=$TOOLS/etc/cinder/resource_filters.json"
  "$TOOLS/bin/cinder-manage" db sync
}
