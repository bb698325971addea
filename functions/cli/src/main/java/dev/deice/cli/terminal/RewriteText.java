package dev.deice.cli.terminal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.policy.Engine;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.steps.MaintenanceStep;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.compact.FileGroupSummary;
import dev.deice.core.steps.compact.SkippedFiles;
import dev.deice.core.steps.manifests.ManifestCounts;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.rows.RewritePath;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Formats what the steps before expiry did, or would do. */
final class RewriteText {
  private static final String NOTHING = "nothing rewritten.";
  private static final String NO_MERGE =
      " No merge that deice can make would halve the number of small manifests.";

  private RewriteText() {}

  static void write(TextBlock block, StepReport step, TableReport report) {
    String none = nothing(step, report);
    String took = " in " + RunText.time(step.millis()) + ".";
    CompactionResult plan = step.plannedCompaction();
    if (plan != null) {
      RunText.table(
          block,
          "<<<>>>>",
          "Partition|Work|Because of|Files|Size|Files after|Size after",
          plan.firstGroups().stream().map(RewriteText::group));
      long more = plan.groups() - plan.firstGroups().size();
      compaction(
          block,
          plan,
          "would rewrite",
          more > 0 ? "; " + Units.count(more, "group") + " not shown." : ".",
          none);
    }
    if (step.compaction() != null) {
      compaction(block, step.compaction(), "rewrote", took, none);
    }
    Stream.of(step.figures(), step.plannedFigures())
        .filter(Objects::nonNull)
        .forEach(figures -> figures(block, step, Json.MAPPER.valueToTree(figures)));
    if (step.plannedManifests() != null) {
      manifests(block, step.plannedManifests(), "would replace", ".", none);
    }
    if (step.manifests() != null) {
      manifests(block, step.manifests(), "replaced", took, none);
    }
  }

  /** What to say of a step that rewrote nothing. */
  private static String nothing(StepReport step, TableReport report) {
    if (report.error() != null && !ReportText.isPlan(report)) {
      // A failed run may have made a commit whose response was lost.
      return "no rewrite was confirmed.";
    }
    if (report.status() != RunStatus.OK) {
      return NOTHING;
    }
    CompactionResult result = step.compactionOrPlan();
    if (result == null) {
      boolean gaveUp = report.alarms().contains(Finding.Code.COMPACTION_INCOMPLETE.name());
      return NOTHING + (gaveUp ? "" : NO_MERGE);
    }
    if (result.reason() != null) {
      return NOTHING + " " + result.reason();
    }
    return step.engine() == Engine.ATHENA && step.compaction() != null
        ? NOTHING + " Athena's OPTIMIZE chose no files."
        : NOTHING;
  }

  private static void figures(TextBlock block, StepReport step, JsonNode figures) {
    List<String> lines =
        new ArrayList<>(MaintenanceStep.of(step.step()).describe(figures, step.figures() == null));
    lines.replaceAll(line -> "  " + line);
    lines.set(0, step.step().word() + ": " + lines.get(0).strip());
    block.paragraph(lines);
  }

  private static List<String> group(FileGroupSummary group) {
    return List.of(
        group.partition().isEmpty() ? "-" : group.partition(),
        group.work() + (group.tooLarge() ? " (over maxGroupSize)" : ""),
        group.reason(),
        Units.count(group.input().files()),
        Units.bytes(group.input().bytes()),
        Units.count(group.expected().files()),
        Units.bytes(group.expected().bytes()));
  }

  private static void compaction(
      TextBlock block, CompactionResult done, String verb, String ending, String none) {
    List<String> lines = new ArrayList<>();
    String what =
        done.rewritten().files() == 0
            ? "only delete files"
            : files(done.rewritten()) + " as " + files(done.written());
    lines.add("compact: " + (done.groups() == 0 ? none : verb + " " + what + ending));
    if (done.carriedDeletes() > 0) {
      lines.add(
          "  Deletes carried over to the new files: " + Units.count(done.carriedDeletes()) + ".");
    }
    if (done.deletedRows() + done.removedDeleteFiles() > 0) {
      lines.add(
          "  Deleted rows left out: %s. Delete files removed: %s, written: %s."
              .formatted(
                  Units.count(done.deletedRows()),
                  Units.count(done.removedDeleteFiles()),
                  Units.count(done.writtenDeleteFiles())));
    }
    if (done.convertedDeleteFiles() > 0) {
      lines.add(
          "  Equality delete files converted to positions, without a rewrite: %s."
              .formatted(Units.count(done.convertedDeleteFiles())));
    }
    done.paths().forEach(path -> lines.add(path(path)));
    if (done.commits() > 0) {
      lines.add("  " + replaced(done.replacedExpireAt()));
    }
    if (done.conflicts() > 0) {
      lines.add("  Gave up " + Units.count(done.conflicts(), "group") + " to a writer's changes.");
    }
    for (SkippedFiles left : done.leftAlone()) {
      lines.add(
          "  Left alone, %s: %s"
              .formatted(files(new FileTotals(left.files(), left.bytes())), left.reason()));
      if (left.example() != null) {
        lines.add("    such as " + left.example());
      }
    }
    block.paragraph(lines);
  }

  private static String replaced(@Nullable String expireAt) {
    return expireAt == null
        ? "The replaced files stay until their snapshots expire. Under this policy, that may take newer commits as well as time."
        : "The replaced files stay for time travel. Unless a tag or branch holds them, expire and sweep delete them from %s."
            .formatted(MeasurementText.minute(expireAt));
  }

  private static String path(RewritePath path) {
    String how =
        switch (path.path()) {
          case "copy" -> "By copying row groups";
          case "columns" -> "Column by column";
          default -> "Row by row";
        };
    String files = files(new FileTotals(path.files(), path.bytes()));
    return "  %s: %s.%s".formatted(how, files, path.reason() == null ? "" : " " + path.reason());
  }

  private static void manifests(
      TextBlock block, ManifestCounts counts, String verb, String ending, String none) {
    if (counts.replaced() == 0) {
      block.paragraph("manifests: " + none);
      return;
    }
    String replaced = Units.count(counts.replaced(), "manifest");
    String written = Units.count(counts.written());
    block.paragraph("manifests: %s %s by %s%s".formatted(verb, replaced, written, ending));
  }

  private static String files(FileTotals files) {
    return Units.count(files.files(), "file") + " (" + Units.bytes(files.bytes()) + ")";
  }
}
