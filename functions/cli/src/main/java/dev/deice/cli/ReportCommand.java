package dev.deice.cli;

import dev.deice.cli.page.ReportPage;
import dev.deice.cli.terminal.Printable;
import dev.deice.cli.terminal.ReportText;
import dev.deice.core.monitor.fleet.FleetReport;
import dev.deice.core.monitor.schedule.ScheduledWork;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.table.figures.PartitionFigures;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    description = "Probe tables and write one HTML page. Changes no table.",
    footer = {"  deice report '*.*' --out lake.html", "  deice report logs.requests --reclaimable"})
final class ReportCommand extends ParallelCommand {
  @Option(
      names = "--out",
      paramLabel = "FILE",
      order = 0,
      description = "The local file to write or replace. Default: deice-report.html.")
  Path out = Path.of("deice-report.html");

  @Mixin DepthOptions depthOptions = new DepthOptions();

  @Override
  void checkOptions() {
    depthOptions.depth();
    Path folder = out.toAbsolutePath().getParent();
    boolean writable =
        Files.exists(out)
            ? !Files.isDirectory(out) && Files.isWritable(out)
            : folder != null && Files.isDirectory(folder) && Files.isWritable(folder);
    if (!writable) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "Cannot write %s. Give --out a file in a local folder that exists and is writable."
              .formatted(out));
    }
  }

  @Override
  TableWork work(Connection connection) {
    return ScheduledWork.probes(depthOptions.depth(), PartitionFigures.MOST_SHOWN, false);
  }

  @Override
  Set<PolicyKey.Topic> topics() {
    return Set.of(PolicyKey.Topic.HEALTH);
  }

  @Override
  boolean probes() {
    return true;
  }

  @Override
  String text(TableReport report, boolean first) {
    return details ? super.text(report, first) : ReportText.line(report);
  }

  @Override
  int finish(List<TableReport> reports) {
    PrintWriter err = spec.commandLine().getErr();
    try {
      Files.writeString(
          out, ReportPage.of(FleetReport.of(spec.name(), reports, Clock.systemUTC())));
    } catch (IOException e) {
      // Throwing would make --json print a second document.
      err.println(
          Printable.of(
              "deice: Could not write %s: %s. Check that the disk has room.".formatted(out, e)));
      return ExitStatus.FAILED;
    }
    if (!quiet) {
      (output.json ? err : spec.commandLine().getOut())
          .println(Printable.of("Wrote " + out.toAbsolutePath()));
    }
    return super.finish(reports);
  }
}
