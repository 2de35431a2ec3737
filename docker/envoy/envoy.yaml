# Balances calls over every address of the name `latticemt`: compose's replicas, or a headless Service.
static_resources:
  listeners:
    - name: grpc
      address:
        socket_address: {address: 0.0.0.0, port_value: 50051}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: grpc
                stream_idle_timeout: 3600s
                preserve_external_request_id: true
                route_config:
                  virtual_hosts:
                    - name: latticemt
                      domains: ["*"]
                      routes:
                        - match: {prefix: /, grpc: {}}
                          route:
                            cluster: latticemt
                            # The default of 15 s would cut long calls. The client's deadline holds instead.
                            timeout: 0s
                            max_stream_duration: {grpc_timeout_header_max: 0s}
                            retry_policy:
                              retry_on: connect-failure,refused-stream,unavailable
                              num_retries: 2
                              retry_host_predicate:
                                - name: envoy.retry_host_predicates.previous_hosts
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
    - name: http
      address:
        socket_address: {address: 0.0.0.0, port_value: 8080}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: http
                request_headers_timeout: 30s
                stream_idle_timeout: 3600s
                preserve_external_request_id: true
                route_config:
                  virtual_hosts:
                    # The server checks `Host`, which is passed on as it came.
                    - name: latticemt
                      domains: ["*"]
                      routes:
                        # A document is in one replica's memory, so each caller's documents go to one replica.
                        - match:
                            safe_regex: {regex: "(/+d/[^/]+)?/+(v2/document|translate_file|download_file)(/.*)?"}
                          route:
                            cluster: latticemt-http
                            timeout: 0s
                            hash_policy: [{connection_properties: {source_ip: true}}]
                        # With no hash, the replica is chosen at random.
                        - match: {prefix: /}
                          route:
                            cluster: latticemt-http
                            timeout: 0s
                            retry_policy:
                              retry_on: connect-failure,reset-before-request
                              num_retries: 2
                              retry_host_predicate:
                                - name: envoy.retry_host_predicates.previous_hosts
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
  clusters:
    - name: latticemt
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      dns_refresh_rate: 2s
      connect_timeout: 2s
      lb_policy: LEAST_REQUEST
      ignore_health_on_host_removal: true
      common_lb_config:
        healthy_panic_threshold: {value: 0}
      circuit_breakers:
        thresholds: [{max_requests: 16384, max_pending_requests: 16384, max_retries: 256}]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
      health_checks:
        - grpc_health_check: {service_name: latticemt.v1.Translator}
          timeout: 2s
          interval: 1s
          no_traffic_interval: 1s
          healthy_threshold: 1
          unhealthy_threshold: 2
      load_assignment:
        cluster_name: latticemt
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: latticemt, port_value: 50051}
    - name: latticemt-http
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      dns_refresh_rate: 2s
      connect_timeout: 2s
      lb_policy: RING_HASH
      ignore_health_on_host_removal: true
      common_lb_config:
        healthy_panic_threshold: {value: 0}
      circuit_breakers:
        thresholds: [{max_connections: 16384, max_requests: 16384, max_pending_requests: 16384, max_retries: 256}]
        # A server takes 512 connections, and Kubernetes runs two of these. Further requests wait here.
        per_host_thresholds: [{max_connections: 240}]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http_protocol_options: {}}
          # Envoy closes an idle connection before the server does, so no request is sent on a closing one.
          common_http_protocol_options: {idle_timeout: 10s}
      health_checks:
        - http_health_check: {path: /health}
          timeout: 2s
          interval: 1s
          no_traffic_interval: 1s
          healthy_threshold: 1
          unhealthy_threshold: 2
      load_assignment:
        cluster_name: latticemt-http
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: latticemt, port_value: 8080}
