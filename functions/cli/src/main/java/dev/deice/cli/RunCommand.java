package dev.deice.cli;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.schedule.ScheduledWork;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.request.RunRequest;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description =
        "Expire old snapshots and delete the files that nothing needs. Compact on request.",
    footer = {
      "  deice run logs.requests --retain 7d",
      "  deice run 'logs.*' --steps compact,manifests,expire,sweep --policy policy.yaml"
    })
final class RunCommand extends ParallelCommand {
  static final String ACCEPT_ORPHANS =
      "Continue, this once, although a large share of the data files look like orphans.";
  static final String SCHEDULED =
      "For cron: skip a table that has had no commit and has nothing due, for up to a week.";

  static final String ADOPT =
      "Record that this catalog owns the one table named, such as a registered Hadoop table.";

  static final String ACCEPT_LOSS =
      "Let the step ttl remove over half of the rows of the one table named, this once.";

  @Option(names = "--accept-orphans", order = 2, description = ACCEPT_ORPHANS)
  boolean acceptOrphans;

  @Option(names = "--adopt", order = 3, description = ADOPT)
  boolean adopt;

  @Option(names = "--scheduled", order = 4, description = SCHEDULED)
  boolean scheduled;

  @Option(names = "--accept-loss", order = 4, description = ACCEPT_LOSS)
  boolean acceptLoss;

  @Mixin MonitoringOptions monitoring = new MonitoringOptions();

  @Override
  MonitoringOptions monitoring() {
    return monitoring;
  }

  @Override
  RunRequest runRequest(List<TableName> names, PolicySettings flags, PolicyFile file) {
    return new RunRequest(names, flags, file, false, acceptOrphans, true, adopt, acceptLoss);
  }

  @Override
  TableWork work(Connection connection) {
    return ScheduledWork.runs(scheduled);
  }
}
