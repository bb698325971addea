package dev.deice.cli;

import dev.deice.cli.terminal.Printable;
import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.policy.TypedDocument;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.EraseRunner;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.request.RunRequest;
import dev.deice.core.runtime.text.Units;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "erase",
    description =
        "Find where deleted rows are still stored. With --apply, remove them and prove it.",
    footer = {
      "  deice erase shop.orders --where \"user_id = 42\"",
      "  deice erase 'shop.*' --where-file requests.sql --apply"
    })
final class EraseCommand extends TableCommand {
  @Option(
      names = "--apply",
      order = 1,
      description =
          "Rewrite the files that hide the rows of --where, expire the snapshots that hold them, and sweep.")
  boolean apply;

  @Option(names = "--accept-orphans", order = 2, description = RunCommand.ACCEPT_ORPHANS)
  boolean acceptOrphans;

  @Option(
      names = "--where-file",
      paramLabel = "FILE",
      order = 3,
      description = "The predicate, in place of --where. It may have 250,000 values.")
  @Nullable Path whereFile;

  @Option(
      names = "--trust-bounds",
      order = 4,
      description =
          "Skip data files whose recorded bounds or partition exclude a match. Faster, but it misses rows where a writer got those wrong.")
  boolean trustBounds;

  @Override
  void checkOptions() {
    // A policy file's predicate selects what to compact. It must never select what to erase.
    boolean typed = spec.findOption(PolicyOptions.flag(PolicyKey.WHERE)).getValue() != null;
    if (typed && whereFile != null) {
      throw new DeiceException(ErrorCode.INVALID_INPUT, "Give --where or --where-file, not both.");
    }
    if (!typed && whereFile == null) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "erase needs the rows, as in --where \"user_id = 42\", or --where-file.");
    }
  }

  @Override
  Set<PolicyKey.Topic> topics() {
    return Set.of();
  }

  @Override
  RunRequest runRequest(List<TableName> names, PolicySettings flags, PolicyFile file) {
    return new RunRequest(
        names,
        PolicySettings.of(Map.of(PolicyKey.ENGINE.key(), "native"))
            .over(flags)
            .over(whereFile == null ? PolicySettings.NONE : read(whereFile)),
        file,
        !apply,
        acceptOrphans,
        true,
        false,
        false);
  }

  private static PolicySettings read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(PolicyKey.LONGEST_PREDICATE + 1);
      if (content.length > PolicyKey.LONGEST_PREDICATE) {
        throw new DeiceException(
            ErrorCode.INVALID_INPUT,
            "%s has more than %s. Divide it."
                .formatted(file, Units.count(PolicyKey.LONGEST_PREDICATE, "byte")));
      }
      return PolicySettings.of(Map.of(PolicyKey.WHERE.key(), TypedDocument.text(content)));
    } catch (IOException e) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "--where-file cannot read %s: %s."
              .formatted(file, e instanceof NoSuchFileException ? "there is no such file" : e),
          e);
    }
  }

  @Override
  TableWork work(Connection connection) {
    return (services, request) ->
        new EraseRunner(services, request, trustBounds)
            .run(
                cost ->
                    spec.commandLine()
                        .getErr()
                        .println(Printable.of(request.table() + ": " + cost.sentence())));
  }

  @Override
  String success() {
    return trustBounds
        ? "No file that was read holds a matching row."
        : "No stored file holds a matching row.";
  }
}
