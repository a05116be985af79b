$schema: https://json-schema.org/draft/2020-12/schema
description: The config's `figures` list. docs/report.md explains each key.
title: "a mapping with the key figures"
type: object
additionalProperties: false
properties:
  figures:
    title: "a list of figures, such as [{kind: ladder, experiment: sgemm}]"
    type: array
    items:
      title: "a figure, such as {kind: ladder, experiment: sgemm}"
      type: object
      additionalProperties: false
      required: [kind]
      patternProperties:
        "^[xy]_?(label|lim|scale|axis)":
          not: {}
          refusal: "belongs under value_axis or other_axis, as in value_axis: {label: Speed, scale: log, limits: [1, 60]}"
      properties:
        kind:
          title: a kind of figure
          enum: [overview, ratios, shape_ratios, heatmap, ladder, copy_share, sweep, error,
                 scaling, shapes, layouts, data_speed, data_error, joules, roofline, apis, gpu_cpu, outcomes]
        name:
          type: string
          pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$"
          title: "a file's name, of letters, digits, - and _"
        experiment:
          title: "an experiment's name, or a list of names"
          type: [string, array]
          minItems: 1
          items: {type: string, title: "an experiment's name"}
        dtypes: {type: array, minItems: 1, title: "a list such as [float32]", items: {type: string, title: a dtype}}
        variants: {type: array, minItems: 1, title: "a list such as [tiled, cublas]", items: {type: string, title: "a variant's name"}}
        devices:
          title: "a list such as [cuda, \"vulkan:0\"]"
          type: array
          minItems: 1
          items:
            type: string
            declared: backends
            declared_pattern: "^(.+/)?({})(:[0-9]+)?$"
            title: "a back end (cuda) or one device (vulkan:0)"
        shapes:
          title: "a list such as [1024, {m: 1024, n: 512, k: 256}]"
          type: array
          minItems: 1
          items:
            title: "a size, a shape's name, or a shape such as 1024x512x256 or {m: 1024, k: 256}"
            type: [integer, string, object]
            minimum: 1
            additionalProperties: false
            minProperties: 1
            properties:
              m: {type: integer, minimum: 1, title: a size of 1 or more}
              n: {type: integer, minimum: 1, title: a size of 1 or more}
              k: {type: integer, minimum: 1, title: a size of 1 or more}
              batch: {type: integer, minimum: 1, title: a count of 1 or more}
        labels:
          title: "a mapping such as {tensor_split: Ours}"
          type: object
          propertyNames: {type: string, title: "a variant's, device's or experiment's name"}
          additionalProperties: {type: string, minLength: 1, title: text}
        width:
          title: "`column`, `page`, or inches from 2.5 to 12"
          if: {type: string}
          then: {enum: [column, page], title: "`column`, `page`, or inches from 2.5 to 12"}
          else: {type: number, minimum: 2.5, maximum: 12, title: "`column`, `page`, or inches from 2.5 to 12"}
        height: {type: number, minimum: 0.5, maximum: 12, title: "each panel's height, in inches from 0.5 to 12"}
        unit:
          type: string
          pattern: "^([kMGTP](FLOP|OP|B)/s|[muµn]?s)$"
          title: "a unit of speed, such as GFLOP/s, TOP/s or GB/s, or one of time: s, ms, us or ns"
        value_axis: &axis
          title: "an axis, such as {label: Speed, scale: linear, limits: [0, 60]}"
          type: object
          additionalProperties: false
          properties:
            label: {type: string, minLength: 1, title: text}
            scale: {enum: [log, linear], title: "`log` or `linear`"}
            limits:
              title: "the lowest and the highest value, such as [0, 60]"
              type: array
              minItems: 2
              maxItems: 2
              items: {type: number, minimum: 0, maximum: 1.0e+30, title: a number from 0 to 1e30}
        other_axis: *axis
        axes:
          title: "two of m, n, k and batch, such as [m, n]"
          type: array
          minItems: 2
          maxItems: 2
          uniqueItems: true
          items: {enum: [m, n, k, batch], title: "one of m, n, k and batch"}
      if: {required: [kind], properties: {kind: {not: {enum: [overview, ratios, data_speed, data_error]}}}}
      then:
        required: [experiment]
        properties:
          experiment: {title: "the name of the experiment to draw"}
