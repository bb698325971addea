package dev.deice.cli;

import dev.deice.core.policy.Step;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Says what deice has for the procedures and arguments of Spark, Trino and Athena. */
final class EngineWords {
  private static final Map<String, String> PROCEDURES = new HashMap<>();
  private static final Map<String, String> ARGUMENTS = new HashMap<>();

  static {
    add(PROCEDURES, "'deice run --steps expire'", "expire_snapshots");
    add(PROCEDURES, "'deice run --steps sweep'", "remove_orphan_files delete_orphan_files");
    add(PROCEDURES, "'deice run --steps expire,sweep', the default steps", "vacuum");
    add(
        PROCEDURES,
        "'deice run --steps compact'",
        "optimize rewrite_data_files rewrite_position_delete_files");
    add(PROCEDURES, "'deice run --steps manifests'", "rewrite_manifests optimize_manifests");
    add(PROCEDURES, "'deice run --steps analyze'", "compute_table_stats compute_partition_stats");
    add(
        PROCEDURES,
        "'deice rollback --to'",
        "rollback_to_snapshot rollback_to_timestamp set_current_snapshot");
    add(PROCEDURES, "'deice history'", "ancestors_of snapshots");

    add(
        ARGUMENTS,
        "--retain for snapshots and --orphan-age for orphan files. Each takes an age, such as 7d",
        "older_than retention_threshold");
    add(
        ARGUMENTS,
        "--retain, with an age such as 7d",
        "max_snapshot_age_ms vacuum_max_snapshot_age_seconds");
    add(
        ARGUMENTS,
        "--keep-snapshots",
        "retain_last min_snapshots_to_keep vacuum_min_snapshots_to_keep");
    add(ARGUMENTS, "--sort-by", "sort_order");
    add(ARGUMENTS, "--strategy zorder, with --sort-by", "zorder");
    add(ARGUMENTS, "--min-file-size", "min_file_size_bytes file_size_threshold");
    add(ARGUMENTS, "--max-file-size", "max_file_size_bytes");
    add(ARGUMENTS, "--target-file-size", "target_file_size_bytes");
    add(ARGUMENTS, "--max-group-size", "max_file_group_size_bytes");
    add(ARGUMENTS, "--compact-order", "rewrite_job_order");
    add(ARGUMENTS, "--output-spec", "output_spec_id");
    add(ARGUMENTS, "'deice rollback --to'", "snapshot_id timestamp");
    add(ARGUMENTS, "the table's name alone, after the command", "table");
  }

  private EngineWords() {}

  private static void add(Map<String, String> hints, String ours, String theirs) {
    Stream.of(theirs.split(" ", -1))
        .forEach(word -> hints.put(normalized(word), " Use " + ours + "."));
  }

  /** Each hint is a sentence with a leading space. */
  static Optional<String> procedure(String word) {
    return Optional.ofNullable(PROCEDURES.get(normalized(word)));
  }

  static Optional<String> option(String name) {
    return Optional.ofNullable(ARGUMENTS.get(normalized(name))).or(() -> procedure(name));
  }

  /** Also knows deice's own steps, which are not commands. */
  static Optional<String> command(String word) {
    return Stream.of(Step.values())
        .map(Step::word)
        .filter(word::equalsIgnoreCase)
        .findFirst()
        .map(step -> " Use 'deice run --steps " + step + "'.")
        .or(() -> procedure(word));
  }

  /** older_than, --older-than and olderThan are one word. */
  private static String normalized(String word) {
    return word.toLowerCase(Locale.ROOT).replaceAll("[-_]", "");
  }
}
