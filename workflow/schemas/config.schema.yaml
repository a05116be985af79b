$schema: https://json-schema.org/draft/2020-12/schema
description: The pipeline's configuration. config/README.md explains each key.
title: "a config, with keys such as run and experiments"
type: object
additionalProperties: false
properties:
  run:
    title: "a run's name. Begin with a letter or digit, and use only those, spaces and . _ + = @ -"
    type: string
    pattern: "^\\w[\\w .+=@-]{0,99}\\Z"
    not: {type: string, pattern: "(?i)^(published|templates)\\Z"} # committed under results/ and report/
    refusal: is the name of one of matmark's own folders. Choose another
  only: {type: [string, "null"], title: an experiment's name}
  size: {type: [integer, "null"], minimum: 1, title: a size. Use a whole number from 1 up}
  retry: {enum: [failed, warned, null], title: something to retry}
  devices: &devices
    title: "a list of devices, such as [all] or [cuda, vulkan:0]"
    type: array
    minItems: 1
    items:
      title: "a device. Use all, best, a back end such as cuda, or one device such as vulkan:0"
      type: string
      declared: backends
      declared_pattern: "^(all|best|({})(:[0-9]+)?)$"
  each_gpu: {$ref: "#/$defs/switch"}
  account: &account {type: [string, "null"], pattern: "^[^\\s,]+\\Z", title: "an account's name. If it is all digits, put it in quotes"}
  cpu_nodes:
    title: "a mapping such as {partition: cpu}"
    type: object
    additionalProperties: false
    properties:
      partition: &partition {type: string, pattern: "^\\S+\\Z", title: "a partition's name, or several with commas"}
      account: *account
      constraint: &constraint {type: string, minLength: 1, title: "a constraint, such as icelake"}
      qos: &qos {type: string, minLength: 1, title: the name of a quality of service}
      extra: &extra {type: string, pattern: "^[^\\n]*\\Z", title: "a line of options, such as --reservation=mine"}
      setup: &setup {type: string, title: "a shell command, such as module load cuda"}
      threads: &count {type: integer, minimum: 1, title: a count. Use a whole number from 1 up}
      max_minutes: &minutes {type: integer, minimum: 1, title: a time. Use whole minutes from 1 up}
      max_memory_gb: &memory {type: number, minimum: 1, maximum: 1000000, title: a memory size. Use GB from 1 up}
  node_classes:
    title: "a list of node classes. Begin each with `- name:`"
    type: array
    items:
      title: "a node class, with keys such as name, partition and gpu"
      type: object
      additionalProperties: false
      required: [name]
      if: {required: [gpus]}
      then: {required: [gpu], properties: {gpu: {title: "the GPU's type, or `any`"}}}
      properties:
        name:
          title: "a class's name. Begin with a letter or digit, and use only those and . _ + -"
          type: string
          pattern: "^[A-Za-z0-9][A-Za-z0-9_.+-]{0,39}\\Z"
          not: {const: local}
          refusal: stands for this machine. Choose another
        partition: *partition
        account: *account
        gpu:
          title: "a GPU type. Use the scheduler's name, such as a100, or any. The count goes in `gpus`"
          type: string
          pattern: "^[A-Za-z0-9][A-Za-z0-9_.+-]*\\Z"
        gpus: *count
        constraint: *constraint
        qos: *qos
        extra: *extra
        setup: *setup
        threads: *count
        exclusive: {$ref: "#/$defs/switch"}
        devices: *devices
        max_minutes: *minutes
        max_memory_gb: *memory
  kernel_dirs: {type: array, title: a list of folders, items: {type: string, title: a folder}}
  budget_s: {$ref: "#/$defs/seconds"}
  sample_s: {$ref: "#/$defs/seconds"}
  sittings: {$ref: "#/$defs/sittings"}
  timeout_s: {$ref: "#/$defs/seconds"}
  tune_s: {$ref: "#/$defs/seconds"}
  flush_cache: {$ref: "#/$defs/switch"}
  ceilings: {$ref: "#/$defs/switch"}
  keep_outputs: {$ref: "#/$defs/switch"}
  joules: {$ref: "#/$defs/switch"}
  extra: {description: "Anything, for the user's own rules."}
  figures: {type: array, title: a list of figures}
  experiments:
    title: "a list of at least one experiment. Begin each with `- name:`"
    type: array
    minItems: 1
    items: {$ref: "#/$defs/experiment"}
$defs:
  switch: {type: boolean, title: true or false}
  seconds: {type: number, exclusiveMinimum: 0, maximum: 1000000, title: "a time. Use seconds, above 0 and up to 1000000"}
  sittings:
    if: {type: string}
    then: {enum: [auto], title: "a count of sittings. Use auto, or a whole number from 1 to 100"}
    else: {type: integer, minimum: 1, maximum: 100, title: "a count of sittings. Use auto, or a whole number from 1 to 100"}
  size: {type: integer, minimum: 1, title: a size. Use a whole number from 1 up}
  seed: {type: integer, minimum: 0, maximum: 9223372036854775807, title: a seed. Use a whole number from 0 up}
  names:
    title: "a list of variants, such as [tiled, cublas]"
    type: array
    items: {type: string, title: a variant's name}
  dtype: {declared: dtypes, title: a dtype}
  dtypes:
    if: {type: object}
    then:
      additionalProperties: false
      required: [a]
      properties: {a: {$ref: "#/$defs/dtype", title: a dtype}, b: {$ref: "#/$defs/dtype"}, c: {$ref: "#/$defs/dtype"}}
    else: {$ref: "#/$defs/dtype"}
  name: {type: string, pattern: "^[^\\x00-\\x1f]{1,100}\\Z", title: a name of up to 100 characters on one line}
  layout: {enum: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc], title: a layout}
  layouts:
    title: "a list of layouts, such as [rrr, rcr]"
    type: array
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/$defs/layout"}
  shape_layouts: {if: {type: array}, then: {$ref: "#/$defs/layouts"}, else: {$ref: "#/$defs/layout"}}
  range:
    additionalProperties: false
    required: [from, to]
    properties: &range
      from: &end {type: integer, minimum: 1, maximum: 1000000000000, title: "a size. Use a whole number from 1 up to 10^12"}
      to: *end
      step: {type: integer, minimum: 1, title: a step. Use a whole number from 1 up}
      times: {type: number, exclusiveMinimum: 1, maximum: 1000000, title: "a factor. Use a number above 1, such as 2"}
  size_or_range: {if: {type: object}, then: {$ref: "#/$defs/range"}, else: {$ref: "#/$defs/size"}}
  axis:
    if: {type: array}
    then: {minItems: 1, title: a list of at least one size, items: {$ref: "#/$defs/size_or_range"}}
    else: {$ref: "#/$defs/size_or_range"}
  shapes:
    if: {type: object}
    then:
      if: {anyOf: [{required: [from]}, {required: [to]}, {required: [step]}, {required: [times]}]}
      then:
        additionalProperties: false
        required: [from, to]
        properties:
          <<: *range
          batch: {$ref: "#/$defs/axis"}
          layout: {$ref: "#/$defs/shape_layouts"}
          name: {$ref: "#/$defs/name"}
      else:
        additionalProperties: false
        properties:
          m: {$ref: "#/$defs/axis"}
          n: {$ref: "#/$defs/axis"}
          k: {$ref: "#/$defs/axis"}
          batch: {$ref: "#/$defs/axis"}
          layout: {$ref: "#/$defs/shape_layouts"}
          name: {$ref: "#/$defs/name"}
          suite: {type: string, title: "a suite's name"}
          file: {type: string, minLength: 1, maxLength: 4000, title: a file name}
          every: *count
    else:
      title: "a shape. Use a whole number from 1 up, MxNxK, {m: …, n: …, k: …}, a range, a suite or a CSV file"
      type: [integer, string]
      minimum: 1
      minLength: 1
      maxLength: 4000
  file:
    if: {type: object}
    then:
      additionalProperties: false
      required: [path]
      properties:
        path: {type: string, title: a file name}
        header: {$ref: "#/$defs/switch"}
        index: {$ref: "#/$defs/switch"}
        dense: {$ref: "#/$defs/switch"}
        separator:
          title: "a separator. Use tab, space, or one sign in quotes, such as \";\""
          type: string
          pattern: "^(tab|space|\\\\t|[^\\w\"\\n\\r\\x00.+-])\\Z"
        decimal: {enum: [".", ","], title: a decimal mark in quotes}
    else: {type: string, title: a file name}
  experiment:
    title: "an experiment, with the keys name, op, dtype and shapes"
    type: object
    additionalProperties: false
    required: [name, op, dtype]
    properties:
      name: {$ref: "#/$defs/name", title: a name}
      op: {declared: ops, title: "an op, such as gemm or transpose"}
      dtype:
        title: a dtype
        if: {type: array}
        then: {minItems: 1, title: a list of at least one dtype, items: {$ref: "#/$defs/dtypes"}}
        else: {$ref: "#/$defs/dtypes"}
      shapes:
        title: "a list of shapes, such as [1024, 64x128x256]"
        type: array
        minItems: 1
        items: {$ref: "#/$defs/shapes"}
      seeds:
        if: {type: object}
        then:
          additionalProperties: false
          required: [a]
          properties:
            a: {$ref: "#/$defs/seed", title: a seed}
            b: {$ref: "#/$defs/seed"}
            c: {$ref: "#/$defs/seed"}
        else: {$ref: "#/$defs/seed"}
      values:
        if: {type: object}
        then:
          title: "one kind of values, such as {uniform: [-1, 1]}"
          additionalProperties: false
          minProperties: 1
          maxProperties: 1
          properties:
            uniform:
              {type: array, minItems: 2, maxItems: 2, title: "a range, such as [-1, 1]", items: {type: number, title: a number}}
            integers:
              {type: array, minItems: 2, maxItems: 2, title: "a range, such as [0, 9]", items: {type: integer, title: a whole number}}
            lognormal: {type: number, exclusiveMinimum: 0, maximum: 100, title: "a spread. Use a number above 0 and up to 100, such as 3"}
            softmax: {type: number, exclusiveMinimum: 0, maximum: 100, title: "a spread. Use a number above 0 and up to 100, such as 3"}
            gaussian_kernel: {type: number, minimum: 1.0e-6, maximum: 1.0e+6, title: "a width. Use a number above 0, such as 0.1"}
            sparse: {type: number, exclusiveMinimum: 0, maximum: 1, title: "a share of non-zeros. Use a number above 0 and up to 1, such as 0.01"}
        else:
          type: string
          pattern: ^(normal|full)$  # an enum would offer `normal` for `lognormal`
          title: "a kind of values (normal, full, {uniform: [-1, 1]}, {integers: [0, 9]}, {lognormal: 3}, {softmax: 3}, {gaussian_kernel: 0.1} or {sparse: 0.01})"
      inputs:
        title: "a mapping such as {a: a.npy, b: b.npy}"
        type: object
        additionalProperties: false
        properties: {a: {$ref: "#/$defs/file"}, b: {$ref: "#/$defs/file"}, c: {$ref: "#/$defs/file"}}
      layouts: {$ref: "#/$defs/layouts"}
      alpha: {type: number, title: a number}
      beta: {type: number, title: a number}
      modulus: {type: integer, minimum: 2, title: a modulus. Use a whole number from 2 up}
      baseline: {type: string, title: "a variant's name"}
      variants: {$ref: "#/$defs/names", minItems: 1, title: a list of at least one variant}
      always: {$ref: "#/$defs/names"}
      sweep:
        title: "a mapping such as {TILE: [8, 16, 32]}"
        type: object
        additionalProperties:
          title: "a list of whole numbers, such as [8, 16, 32]"
          type: array
          minItems: 1
          uniqueItems: true
          items: {type: integer, title: a whole number}
      keep_outputs: {$ref: "#/$defs/switch"}
      joules: {$ref: "#/$defs/switch"}
      tune: {$ref: "#/$defs/switch"}
      sample_s: {$ref: "#/$defs/seconds"}
      sittings: {$ref: "#/$defs/sittings"}
      backends:
        title: "a list of back ends, such as [cuda, vulkan]"
        type: array
        minItems: 1
        items: {declared: backends, title: a back end}
