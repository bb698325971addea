package dev.deice.cli;

import dev.deice.core.monitor.schedule.ScheduledWork;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.table.figures.PartitionFigures;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "probe",
    description = "Measure and diagnose tables. Changes nothing.",
    footer = {
      "  deice probe logs.requests --reclaimable",
      "  deice probe '*.*' --scheduled --quiet --metrics-file deice.prom --notify"
    })
final class ProbeCommand extends ParallelCommand {
  enum Threshold {
    WARNING,
    CRITICAL;

    Finding.Severity severity() {
      return Finding.Severity.valueOf(name());
    }

    boolean isMetBy(Finding finding) {
      return finding.severity().compareTo(severity()) >= 0;
    }
  }

  @Mixin DepthOptions depthOptions = new DepthOptions();

  @Option(
      names = "--all-partitions",
      order = 2,
      description = "Show every partition, not only the ten worst.")
  boolean allPartitions;

  @Option(
      names = "--fail-on",
      paramLabel = "SEVERITY",
      order = 2,
      description = "warning or critical: exit with 4 on a finding at least this severe.")
  @Nullable Threshold failOn;

  @Option(names = "--scheduled", order = 3, description = RunCommand.SCHEDULED)
  boolean scheduled;

  @Mixin MonitoringOptions monitoring = new MonitoringOptions();

  @Override
  MonitoringOptions monitoring() {
    return monitoring;
  }

  @Override
  boolean probes() {
    return true;
  }

  @Override
  Finding.@Nullable Severity failOn() {
    return failOn == null ? null : failOn.severity();
  }

  @Override
  TableWork work(Connection connection) {
    return ScheduledWork.probes(
        depthOptions.depth(),
        allPartitions ? Integer.MAX_VALUE : PartitionFigures.MOST_SHOWN,
        scheduled);
  }

  @Override
  void checkOptions() {
    depthOptions.depth();
    if (scheduled && allPartitions) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "A scheduled probe remembers only the ten worst partitions. Give --scheduled or --all-partitions, not both.");
    }
  }

  @Override
  Set<PolicyKey.Topic> topics() {
    return Set.of(PolicyKey.Topic.HEALTH);
  }

  @Override
  int finish(List<TableReport> reports) {
    int status = super.finish(reports);
    boolean met =
        failOn != null
            && reports.stream()
                .flatMap(table -> table.findings().stream())
                .anyMatch(failOn::isMetBy);
    return status == ExitStatus.DONE && met ? ExitStatus.FINDINGS : status;
  }
}
