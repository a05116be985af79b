# Kernels of the kinds that a hurried author or a code-generating model writes, each under its source.
# `about` describes one, and `problem` has what its problem needs beyond a dtype and a size. `unseen` says why
# a faulty one gets a time. Any other key is a descriptor's: by default, it is a product of float32.
faulty:
  faulty_floats.c:
    drops_k_tail: {about: "Unrolls k by four, without a loop for the rest"}
    drops_edge_tiles: {about: Computes whole tiles only}
    drops_last_rows: {about: Divides the rows among threads and drops the remainder}
    never_clears_c: {about: Adds to C without clearing it}
    wrong_leading_dimension: {about: Steps through B by k in place of n}
    stores_whole_vectors: {about: "Stores eight elements at a row's end, and so past the end of C"}
    rounds_to_tf32: {about: Rounds its inputs to TF32 and does not declare it}
    sums_doubles_in_float: {about: Sums float64 in a float, dtypes: [float64]}
    drops_subnormal_halves: {about: "Converts float16 by hand, without its subnormals", dtypes: [float16]}
    returns_bfloat16: {about: Rounds a float32 result to bfloat16, dtypes: [bfloat16]}
    beta_in_every_block: {about: Applies beta for each block of k, problem: &scaled {alpha: 1.5, beta: 0.5}}
    no_alpha_at_the_edge: {about: Forgets alpha in the last columns, problem: *scaled}
    reads_c_at_beta_0: {about: Multiplies C by a beta of 0, problem: {alpha: 1, beta: 0}}
    pads_only_a:
      about: Pads A's last tile with zeros, and leaves old values in B's
      unseen: It only turns an Inf into NaN in the same column, as Kahan's sum does too
    packs_b_once: {about: Packs B only when its address or its shape changes}
    splits_k_without_atomics: {about: Lets threads add to the same elements of C}
    column_of_fixed_length:
      about: Copies a column into an array of 1,024
      unseen: It is right up to that k, and no longer sum is run unless it is to be timed
    loads_one_ahead:
      about: Loads a row past the end of B and does not use it
      unseen: A read leaves no trace unless its value is used
    wrong_batch_stride: {about: Steps through a batch of B by the size of A, problem: {batch: 2}}
  faulty_integers.c:
    multiplies_in_double: {about: Multiplies uint32 in float64, dtypes: [uint32]}
    reduces_too_seldom:
      about: Reduces after 32 products, where 64 bits hold 18 of the largest
      dtypes: [uint32]
      problem: &modular {modulus: 998244353}
    leaves_the_modulus: {about: Subtracts the modulus only from a greater sum, dtypes: [uint32], problem: *modular}
    overflows_before_reducing:
      about: Multiplies residues of 61 bits in 64
      dtypes: [uint64]
      problem: {modulus: 2305843009213693951}
    adds_pairs_in_16_bits: {about: Adds pairs of int8 products in 16 bits, dtypes: [int8]}
  faulty_transposes.c:
    stages_doubles_as_floats: {about: Moves float64 through a tile of floats, op: transpose, dtypes: [float64]}
    swaps_diagonal_tiles_twice: {about: Swaps the diagonal tiles twice, op: transpose_inplace}
    wrong_output_stride: {about: Steps through its output by n in place of m, op: transpose}
  faulty.cl:
    no_second_barrier:
      about: Has no barrier before it overwrites its tiles
      <<: &tiles {block: [16, 16], grid: [n / 16, m / 16]}
    checks_only_the_flat_index: {about: "Checks the flat index, and not the column", op: transpose, <<: *tiles}
  faulty.comp:
    main: {about: Takes a memory barrier for a barrier, op: transpose, <<: *tiles}

honest:
  honest.c:
    compensated: {about: Sums by Kahan's method}
    backwards_from_c: {about: "Starts from beta·C, scales A by alpha, and sums backwards", problem: *scaled}
    splits_k_with_atomics: {about: Adds parts of k in an order that changes between launches}
    keeps_its_buffer: {about: "Keeps a buffer between launches, and fills it in each", problem: {batch: 2}}
    whole_tiles_only: {about: Declares that it takes whole tiles only, dtypes: [float64], requires: [m % 4 == 0, n % 8 == 0]}
    declares_tf32: {about: Cuts its inputs to TF32 and declares it, accuracy: tf32}
    winograd_in_floats: {about: Uses Winograd's inner product and declares it, accuracy: strassen}
    winograd_in_integers: {about: Uses Winograd's inner product on uint64, dtypes: [uint64]}
    reduces_once: {about: Sums in 128 bits and reduces once, dtypes: [uint32], problem: *modular}
    swaps_by_xor: {about: Swaps float64 as integers, op: transpose_inplace, dtypes: [float64]}
