models:
  - name: days
    time_spine: {standard_granularity_column: day}
    columns:
      - {name: day, granularity: day}
  - name: orders
    description: One row for each order.
    columns:
      - {name: cents, description: The order's total in US cents.}
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: "ref('customers')", field: id}

semantic_models:
  - name: customers
    model: ref('customers')
    defaults: {agg_time_dimension: joined_on}
    entities:
      - {name: customer, type: primary, expr: id}
    dimensions:
      - {name: region, type: categorical}
      - {name: segment, type: categorical, expr: seg}
      - {name: joined_on, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: customer_count, agg: sum, expr: "1"}
  - name: products
    model: ref('products')
    entities:
      - {name: product, type: primary, expr: id}
    dimensions:
      - {name: category, type: categorical}
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: placed_at}
    entities:
      - {name: purchase, type: primary, expr: id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: status, type: categorical}
      - {name: channel, type: categorical}
      - {name: placed_at, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: dollars, agg: sum, expr: cents / 100.0}
      - {name: order_count, agg: count, expr: id}
      - {name: buyer_count, agg: count_distinct, expr: customer_id}
      - {name: mean_cents, agg: average, expr: cents}
      - {name: most_cents, agg: max, expr: cents}
      - {name: large_count, agg: sum_boolean, expr: cents > 50000}
  - name: items
    model: ref('items')
    defaults: {agg_time_dimension: shipped_on}
    entities:
      - {name: item, type: primary, expr: id}
      - {name: purchase, type: foreign, expr: order_id}
      - {name: product, type: foreign, expr: product_id}
    dimensions:
      - {name: shipped_on, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: unit_count, agg: sum, expr: quantity}

# Beside another metric, a sum or a count of no rows is 0 in sqlrecall, as fill_nulls_with makes it.
metrics:
  - name: revenue
    label: Sales
    type: simple
    type_params: {measure: {name: dollars, fill_nulls_with: 0}}
    filter: "{{ Dimension('purchase__status') }} <> 'void'"
  - name: asian_revenue
    label: Asian revenue
    type: simple
    type_params: {measure: {name: dollars, fill_nulls_with: 0}}
    filter: "{{ Dimension('customer__region') }} = 'Asia'"
  - name: order_volume
    label: Order volume
    type: simple
    type_params: {measure: {name: order_count, fill_nulls_with: 0}}
  - name: buyers
    label: Buyers
    type: simple
    type_params: {measure: {name: buyer_count, fill_nulls_with: 0}}
  - name: large_orders
    label: Large orders
    type: simple
    type_params: {measure: {name: large_count, fill_nulls_with: 0}}
  - name: new_customers
    label: New customers
    type: simple
    type_params: {measure: {name: customer_count, fill_nulls_with: 0}}
  - name: units
    label: Units
    type: simple
    type_params: {measure: {name: unit_count, fill_nulls_with: 0}}
  - {name: mean_order, label: Mean order, type: simple, type_params: {measure: mean_cents}}
  - {name: largest_order, label: Largest order, type: simple, type_params: {measure: most_cents}}
  - name: units_per_order
    label: Units per order
    type: ratio
    type_params: {numerator: units, denominator: order_volume}
  - name: web_share
    label: Web share
    type: ratio
    type_params:
      numerator: {name: revenue, filter: "{{ Dimension('purchase__channel') }} = 'web'", alias: web}
      denominator: revenue
  - name: margin
    label: Margin
    type: derived
    type_params:
      expr: sold - 2.5 * units
      metrics:
        - {name: revenue, alias: sold}
        - {name: units}
  - name: running_revenue
    label: Running revenue
    type: cumulative
    type_params: {measure: dollars}
