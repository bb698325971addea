package dev.deice.cli;

import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.request.RunRequest;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "plan",
    description = "Show what run would commit and delete. Changes nothing.",
    footer = {
      "  deice plan logs.requests --retain 7d --audit",
      "  deice plan 'logs.*' --steps compact --policy policy.yaml"
    })
final class PlanCommand extends ParallelCommand {
  @Option(
      names = "--audit",
      order = 1,
      description = "List each file that would go, with its size and reason, in the state folder.")
  boolean audit;

  @Option(names = "--accept-orphans", order = 2, description = RunCommand.ACCEPT_ORPHANS)
  boolean acceptOrphans;

  @Option(names = "--adopt", order = 3, description = RunCommand.ADOPT)
  boolean adopt;

  @Option(names = "--accept-loss", order = 4, description = RunCommand.ACCEPT_LOSS)
  boolean acceptLoss;

  @Override
  RunRequest runRequest(List<TableName> names, PolicySettings flags, PolicyFile file) {
    return new RunRequest(names, flags, file, true, acceptOrphans, audit, adopt, acceptLoss);
  }

  @Override
  TableWork work(Connection connection) {
    return TableWork.PLAN;
  }
}
