# The deice stack: it maintains Iceberg tables with Step Functions and Lambda. docs/stack.md shows how to deploy it.
#
#   schedule, alarm, commit or person
#     -> FleetMachine            selects the tables, and joins their reports at the end
#          -> BatchMachine       only for probes and for large runs: takes a few tables in turn
#          -> TableMachine       maintains one table:
#               SnapshotProbe    reads the table and its policy
#               ClassifyResult   decides whether to run another round, wait or stop
#               StartVacuum      runs one round, with RewriteGroups as its compaction workers
#               PublishMetrics   stores the report and publishes the metrics
#
# A round is as much work as fits one Lambda call, one Athena query or one Spark job. A probe is a read-only health
# check. The machines are defined in statemachine/, and the functions in functions/handlers. Resources has seven
# sections: state machines, functions, what a run uses, monitoring, probes after a commit, and two of permissions.

AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: deice keeps Apache Iceberg tables small, fast and cheap

# How the console groups the parameters.
Metadata:
  AWS::CloudFormation::Interface:
    ParameterGroups:
      - Label: {default: Start here}
        Parameters: [Tables, TableBuckets, Email]
      - Label: {default: Where the tables are stored}
        Parameters: [TablePrefixes, InventoryLocation]
      - Label: {default: How to reach the catalog}
        Parameters: [Catalog, CatalogProperties, CatalogSecretArn, AssumeRoleArn, VpcSubnetIds, VpcSecurityGroupIds]
      - Label: {default: When maintenance runs}
        Parameters: [ScheduleState, ScheduleExpression, ScheduleTimeZone]
      - Label: {default: What a run does}
        Parameters: [PolicyFile, Engine, Steps, Retain, KeepSnapshots, KeepMetadata, DryRun, MaxRounds, TimeLimit, Concurrency]
      - Label: {default: Where the work runs}
        Parameters: [MemoryMegabytes, WorkerMemoryMegabytes, Workgroup, WorkgroupOutput, AthenaCompaction, SparkApplicationId, SparkRoleArn]
      - Label: {default: Probes and repairs}
        Parameters: [ProbeState, ProbeExpression, ProbeSilenceHours, ProbeDepth, ProbeOnCommit, Repair]
      - Label: {default: "Notifications, metrics, logs and traces"}
        Parameters: [NotificationTopicArn, DocsBaseUrl, Metrics, MetricNamespace, LogRetentionDays, Tracing, OtlpEndpoint]
      - Label: {default: Encryption and IAM}
        Parameters: [KmsKeyArns, StackKmsKeyArn, PermissionsBoundary]

# sam cuts a value at its first space or quote. Several of the patterns below are there to refuse what is left.
Parameters:
  # Start here. Most stacks need no other parameter.
  Tables:
    Description: The Glue tables that deice may change, as db.table. Use * as a wildcard in either part
    Type: CommaDelimitedList
    AllowedPattern: '[a-z0-9_*-]+\.[a-z0-9_*-]+'
    ConstraintDescription: must be lower-case names such as logs.requests or logs.*
  TableBuckets:
    Description: The S3 buckets that hold those tables
    Type: CommaDelimitedList
    AllowedPattern: '[a-z0-9][a-z0-9.-]+'
    ConstraintDescription: must be bucket names, without s3://
  Email:
    Description: The email address that receives notifications and alarms
    Type: String
    Default: ""
    AllowedPattern: '([^@\s]+@[^@\s,]+)?'
    ConstraintDescription: must be one address

  # Where the tables are stored.
  TablePrefixes:
    Description: The folders where deice may write and delete, as bucket/folder/. If empty, all of TableBuckets
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '([a-z0-9][a-z0-9.-]+/(.*/)?)?'
    ConstraintDescription: must be bucket/folder/, without s3:// and with the last slash
  InventoryLocation:
    Description: Where the S3 Inventory reports that the policy names are, as bucket/folder/. It lets the functions read them
    Type: String
    Default: ""
    AllowedPattern: '([a-z0-9][a-z0-9.-]+/(.*/)?)?'
    ConstraintDescription: must be bucket/folder/, without s3:// and with the last slash

  # How to reach the catalog. The default is Glue in this account and Region.
  Catalog:
    Description: The Iceberg catalog. Give glue, a REST address, a JDBC URL without its password, or the ARN of an S3 table bucket
    Type: String
    Default: glue
  CatalogProperties:
    Description: Iceberg catalog properties, as a JSON object. Put secret ones in CatalogSecretArn
    Type: String
    Default: ""
    AllowedPattern: '\s*(\{\s*("[\s\S]*)?\}\s*)?'
    ConstraintDescription: must be a whole JSON object. sam cuts it at a quote or space unless it is quoted as docs/stack.md shows
  CatalogSecretArn:
    Description: A Secrets Manager secret with more catalog properties, such as token or jdbc.password
    Type: String
    Default: ""
  AssumeRoleArn:
    Description: A role to assume for access to the catalog and the tables, for example in another account
    Type: String
    Default: ""
  VpcSubnetIds:
    Description: Subnets for the functions that open tables. They must reach S3, the catalog, and whichever of Athena, EMR Serverless, Step Functions, Secrets Manager, STS and OtlpEndpoint is used
    Type: CommaDelimitedList
    Default: ""
  VpcSecurityGroupIds:
    Description: Security groups for the functions in VpcSubnetIds
    Type: CommaDelimitedList
    Default: ""

  # When maintenance runs.
  ScheduleState:
    Description: Whether maintenance runs on a schedule. Enable it after one successful manual run
    Type: String
    Default: DISABLED
    AllowedValues: [ENABLED, DISABLED]
  ScheduleExpression:
    Description: When maintenance runs, as a rate, cron or at expression
    Type: String
    Default: cron(0 3 * * ? *)
    AllowedPattern: '\s*(rate|cron|at)\s*\(.+\)\s*'
    ConstraintDescription: must be a whole rate, cron or at expression. For sam write 'ScheduleExpression="cron(0 3 * * ? *)"', with both pairs of quotes
  ScheduleTimeZone:
    Description: The time zone of the maintenance and probe schedules, such as Europe/Paris
    Type: String
    Default: UTC

  # What a run does. An execution's input overrides PolicyFile, which overrides the rest of this group.
  PolicyFile:
    Description: A policy file in S3, as bucket/key. Each execution reads it, and its settings override these parameters
    Type: String
    Default: ""
    AllowedPattern: '([a-z0-9][a-z0-9.-]+/.+)?'
    ConstraintDescription: must be bucket/key, without s3://
  Engine:
    Description: What does the work, Athena queries or deice's own code. A large backlog needs native, or a higher Athena timeout quota
    Type: String
    Default: athena
    AllowedValues: [athena, native]
  Steps:
    Description: The maintenance steps to run, separated by commas. docs/policy.md lists the steps, and which ones run if this is empty
    Type: String
    Default: ""
    AllowedPattern: '(.*[A-Za-z])?\s*'
    ConstraintDescription: must be steps such as expire,sweep. sam cuts a value at a space
  Retain:
    Description: How long to keep snapshots, such as 14d. If empty, the table's own setting applies, or else 14d
    Type: String
    Default: ""
    AllowedPattern: '(.*[A-Za-z])?\s*'
    ConstraintDescription: must end in a unit, as 14d does. sam cuts a value at a space
  KeepSnapshots:
    Description: The minimum number of snapshots to keep. If empty, the table's own setting applies, or else 1
    Type: String
    Default: ""
    AllowedPattern: '([1-9][0-9]*)?'
  KeepMetadata:
    Description: How many old metadata files to keep. If empty, the table's own setting applies, or else 100
    Type: String
    Default: ""
    AllowedPattern: '([1-9][0-9]*)?'
  DryRun:
    Description: If true, a run reports what it would do and changes no table. An execution's input can override this
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  MaxRounds:
    Description: The maximum number of rounds for one table in one execution
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 250
  TimeLimit:
    Description: How long one execution may work, up to 2d
    Type: String
    Default: 12h
    AllowedPattern: '(.*[A-Za-z])?\s*'
    ConstraintDescription: must end in a unit, as 12h does. sam cuts a value at a space
  Concurrency:
    Description: How many tables one execution works on at a time. On Athena the limit is 10
    Type: Number
    Default: 8
    MinValue: 1
    MaxValue: 40

  # Where the work runs: Lambda, Athena and EMR Serverless.
  MemoryMegabytes:
    Description: Memory for the functions that open tables
    Type: Number
    Default: 3008
    MinValue: 1024
    MaxValue: 10240
  WorkerMemoryMegabytes:
    Description: Memory for the function that rewrites data files. Lambda gives more processors with more memory
    Type: Number
    Default: 3008
    MinValue: 1024
    MaxValue: 10240
  Workgroup:
    Description: An existing Athena workgroup. If empty, the stack creates one
    Type: String
    Default: ""
  WorkgroupOutput:
    Description: The output location of Workgroup, as bucket/folder/. Leave it empty if Athena manages the results
    Type: String
    Default: ""
    AllowedPattern: '([a-z0-9][a-z0-9.-]+/(.*/)?)?'
    ConstraintDescription: must be bucket/folder/, without s3:// and with the last slash
  AthenaCompaction:
    Description: Whether Athena may write data files. Compaction on the athena engine needs this
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  SparkApplicationId:
    Description: An EMR Serverless Spark application, release 7, for sorts that are too large for a function
    Type: String
    Default: ""
    AllowedPattern: '[0-9a-z]{0,64}'
  SparkRoleArn:
    Description: The role that the jobs of SparkApplicationId run with
    Type: String
    Default: ""
    AllowedPattern: '(arn:aws:iam::[0-9]{12}:role/.+)?'

  # Probes (read-only health checks of the tables) and repairs.
  ProbeState:
    Description: Whether to check the tables' health on a schedule. The alarms about tables need these probes
    Type: String
    Default: ENABLED
    AllowedValues: [ENABLED, DISABLED]
  ProbeExpression:
    Description: When probes run, as a rate, cron or at expression
    Type: String
    Default: rate(1 hour)
    AllowedPattern: '\s*(rate|cron|at)\s*\(.+\)\s*'
    ConstraintDescription: must be a whole rate, cron or at expression. For sam write 'ProbeExpression="rate(6 hours)"', with both pairs of quotes
  ProbeSilenceHours:
    Description: Raise an alarm after this many hours without a probe. Keep it longer than the time between two probes
    Type: Number
    Default: 3
    MinValue: 1
    MaxValue: 168
  ProbeDepth:
    Description: How much of a table a probe reads. docs/health.md describes each depth
    Type: String
    Default: files
    AllowedValues: [metadata, files, reclaimable]
  ProbeOnCommit:
    Description: Whether to also probe a table after a writer commits to it. TableBuckets must send their events to EventBridge
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  Repair:
    Description: Whether a critical finding starts the steps that fix it. With auto, it does when ScheduleState is ENABLED
    Type: String
    Default: auto
    AllowedValues: [auto, "true", "false"]

  # Notifications, metrics, logs and traces.
  NotificationTopicArn:
    Description: An existing standard SNS topic in this Region, for notifications and alarms. If empty, the stack creates one
    Type: String
    Default: ""
    AllowedPattern: '(arn:aws:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+)?'
    ConstraintDescription: must be the ARN of a standard topic. Alarms cannot publish to a FIFO topic
  DocsBaseUrl:
    Description: The web address that notifications and alarms put before docs/runbook.md to make a link
    Type: String
    Default: ""
    AllowedPattern: '(https?://[^\s"\\]+/)?'
    ConstraintDescription: must be a web address, with the last slash
  Metrics:
    Description: Which of each table's metrics go to CloudWatch. Empty means default
    Type: String
    Default: ""
    AllowedValues: ["", none, default, all]
  MetricNamespace:
    Description: The CloudWatch namespace of the metrics
    Type: String
    Default: Deice
    AllowedPattern: '[A-Za-z0-9._/#-]{1,255}'
  LogRetentionDays:
    Description: How many days to keep logs
    Type: Number
    Default: 14
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1827, 3653]
  Tracing:
    Description: Whether to send traces to X-Ray
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
  OtlpEndpoint:
    Description: Where to send OpenTelemetry traces over HTTP
    Type: String
    Default: ""

  # Encryption and IAM.
  KmsKeyArns:
    Description: The KMS keys that encrypt the tables, the Glue catalog, the catalog's secret, the results of Workgroup or NotificationTopicArn, if any
    Type: CommaDelimitedList
    Default: ""
  StackKmsKeyArn:
    Description: A KMS key in this Region for the stack's own bucket, logs, topic, queue and function settings. docs/stack.md has the key policy that it needs
    Type: String
    Default: ""
    AllowedPattern: '(arn:aws:kms:[a-z0-9-]+:[0-9]{12}:key/[a-z0-9-]+)?'
    ConstraintDescription: must be the ARN of a key, not of an alias
  PermissionsBoundary:
    Description: The ARN of a policy to set as the permissions boundary of every role in this stack
    Type: String
    Default: ""

# CloudFormation checks these before it creates or updates anything.
Rules:
  # sam cuts "a, b" to "a,". In TablePrefixes, that empty item would allow deletes in every bucket.
  ListsHaveNoEmptyItem:
    Assertions:
      - Assert: !Or [!Not [{"Fn::Contains": [!Ref TablePrefixes, ""]}], {"Fn::EachMemberEquals": [!Ref TablePrefixes, ""]}]
        AssertDescription: TablePrefixes has an empty item. Write the list without spaces
      - Assert: !Or [!Not [{"Fn::Contains": [!Ref KmsKeyArns, ""]}], {"Fn::EachMemberEquals": [!Ref KmsKeyArns, ""]}]
        AssertDescription: KmsKeyArns has an empty item. Write the list without spaces
      - Assert: !Or [!Not [{"Fn::Contains": [!Ref VpcSubnetIds, ""]}], {"Fn::EachMemberEquals": [!Ref VpcSubnetIds, ""]}]
        AssertDescription: VpcSubnetIds has an empty item. Write the list without spaces
      - Assert: !Or [!Not [{"Fn::Contains": [!Ref VpcSecurityGroupIds, ""]}], {"Fn::EachMemberEquals": [!Ref VpcSecurityGroupIds, ""]}]
        AssertDescription: VpcSecurityGroupIds has an empty item. Write the list without spaces
  AthenaNeedsGlueInThisAccount:
    RuleCondition: !Equals [!Ref Engine, athena]
    Assertions:
      - Assert: !And [!Equals [!Ref Catalog, glue], !Equals [!Ref AssumeRoleArn, ""]]
        AssertDescription: Another catalog, or an assumed role, needs Engine=native
  SparkNeedsARoleAndGlue:
    RuleCondition: !Not [!Equals [!Ref SparkApplicationId, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SparkRoleArn, ""]]
        AssertDescription: SparkApplicationId needs SparkRoleArn
      - Assert: !And [!Equals [!Ref Catalog, glue], !Equals [!Ref AssumeRoleArn, ""], !Equals [!Ref CatalogProperties, ""]]
        AssertDescription: Spark works only on this account's own Glue catalog

# Which optional resources and permissions the parameters ask for.
Conditions:
  HasSecret: !Not [!Equals [!Ref CatalogSecretArn, ""]]
  AssumesRole: !Not [!Equals [!Ref AssumeRoleArn, ""]]
  InVpc: !Not [!Equals [!Join ["", !Ref VpcSubnetIds], ""]]
  # True if Catalog is an S3 Tables ARN. The added colons make sure that a third field exists.
  OnTableBucket: !Equals [!Select [2, !Split [":", !Sub "${Catalog}::"]], s3tables]
  HasPrefixes: !Not [!Equals [!Join ["", !Ref TablePrefixes], ""]]
  CreatesWorkgroup: !Equals [!Ref Workgroup, ""]
  HasWorkgroupOutput: !Not [!Equals [!Ref WorkgroupOutput, ""]]
  HasKmsKeys: !Not [!Equals [!Join ["", !Ref KmsKeyArns], ""]]
  HasStackKey: !Not [!Equals [!Ref StackKmsKeyArn, ""]]
  # True if CatalogProperties contains "s3.acl". CloudFormation has no substring test, so this splits on the key.
  SetsAcl: !Not [!Equals [!Select [1, !Split ['"s3.acl"', !Sub '${CatalogProperties}"s3.acl"none']], none]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  HasPolicyFile: !Not [!Equals [!Ref PolicyFile, ""]]
  HasInventory: !Not [!Equals [!Ref InventoryLocation, ""]]
  CreatesTopic: !Equals [!Ref NotificationTopicArn, ""]
  HasEmail: !Not [!Equals [!Ref Email, ""]]
  Scheduled: !Equals [!Ref ScheduleState, ENABLED]
  Probed: !Equals [!Ref ProbeState, ENABLED]
  ProbedOnCommit: !Equals [!Ref ProbeOnCommit, "true"]
  RepairFollowsSchedule: !Equals [!Ref Repair, auto]
  HasSpark: !Not [!Equals [!Ref SparkApplicationId, ""]]
  HasSparkRole: !Not [!Equals [!Ref SparkRoleArn, ""]]
  AthenaCompacts: !Equals [!Ref AthenaCompaction, "true"]
  Traced: !Equals [!Ref Tracing, "true"]

# Settings of every function. The parameters reach the Java code as these environment variables.
Globals:
  Function:
    Runtime: java21
    Timeout: 900
    MemorySize: !Ref MemoryMegabytes # Unless a function sets its own
    Tracing: !If [Traced, Active, PassThrough]
    KmsKeyArn: !If [HasStackKey, !Ref StackKmsKeyArn, !Ref AWS::NoValue]
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
    Environment:
      Variables:
        DEICE_TABLES: !Join [",", !Ref Tables]
        DEICE_CATALOG: !Ref Catalog
        DEICE_CATALOG_PROPERTIES: !Ref CatalogProperties
        DEICE_CATALOG_SECRET: !Ref CatalogSecretArn
        DEICE_ASSUME_ROLE: !Ref AssumeRoleArn
        OTEL_EXPORTER_OTLP_ENDPOINT: !Ref OtlpEndpoint
        DEICE_POLICY_FILE: !Ref PolicyFile
        DEICE_ENGINE: !Ref Engine
        DEICE_STEPS: !Ref Steps
        DEICE_RETAIN: !Ref Retain
        DEICE_KEEP_SNAPSHOTS: !Ref KeepSnapshots
        DEICE_KEEP_METADATA: !Ref KeepMetadata
        DEICE_DRY_RUN: !Ref DryRun
        DEICE_MAX_ROUNDS: !Ref MaxRounds
        DEICE_TIME_LIMIT: !Ref TimeLimit
        DEICE_CONCURRENCY: !Ref Concurrency
        DEICE_PROBE_DEPTH: !Ref ProbeDepth
        DEICE_REPAIR: !If [RepairFollowsSchedule, !If [Scheduled, "true", "false"], !Ref Repair]
        DEICE_METRICS: !Ref Metrics
        DEICE_WORKGROUP: !If [CreatesWorkgroup, !Ref AthenaWorkgroup, !Ref Workgroup]
        DEICE_SPARK_APPLICATION: !Ref SparkApplicationId
        DEICE_SPARK_ROLE: !Ref SparkRoleArn
        DEICE_STATE_BUCKET: !Ref StateBucket
        DEICE_NAMESPACE: !Ref MetricNamespace
        POWERTOOLS_SERVICE_NAME: deice

Resources:
  # === 1. State machines. They call the functions in order; the functions make every decision.
  # They do not use StackKmsKeyArn: the events of an encrypted machine lack the input and error that CutOff needs.

  # Every run starts here. It selects the tables, runs each one or each batch, and joins their reports.
  FleetMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Ref AWS::StackName
      DefinitionUri: statemachine/fleet.asl.json
      DefinitionSubstitutions:
        SnapshotProbe: !GetAtt SnapshotProbe.Arn
        PublishMetrics: !GetAtt PublishMetrics.Arn
        TableMachine: !Ref TableMachine
        BatchMachine: !Ref BatchMachine
      Role: !GetAtt FleetMachineRole.Arn
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      Tracing: {Enabled: !If [Traced, true, false]}
      Logging: {Level: ERROR, Destinations: [{CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}}]}
      Events:
        # Starts maintenance of the tables that have changed or have something due.
        Schedule:
          Type: ScheduleV2
          Properties:
            OmitName: true
            State: !Ref ScheduleState
            ScheduleExpression: !Ref ScheduleExpression
            ScheduleExpressionTimezone: !Ref ScheduleTimeZone
            PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
            Input: '{"scheduled": true}'
            RetryPolicy: {MaximumRetryAttempts: 0}
        # Starts a probe, and then any repairs that are due.
        Probes:
          Type: ScheduleV2
          Properties:
            OmitName: true
            State: !Ref ProbeState
            ScheduleExpression: !Ref ProbeExpression
            ScheduleExpressionTimezone: !Ref ScheduleTimeZone
            PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
            Input: '{"mode": "repair", "scheduled": true}'
            RetryPolicy: {MaximumRetryAttempts: 0}
        # Does the same when CriticalAlarm goes off, or any alarm of yours whose name has the same prefix.
        Alarm:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.cloudwatch]
              detail-type: [CloudWatch Alarm State Change]
              detail:
                alarmName: [{prefix: !Sub "${AWS::StackName}/critical"}]
                state: {value: [ALARM]}

  # Runs a few tables in turn. Probes always use it, and maintenance does for more than 200 tables.
  BatchMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-batch
      DefinitionUri: statemachine/batch.asl.json
      DefinitionSubstitutions:
        SnapshotProbe: !GetAtt SnapshotProbe.Arn
        TableMachine: !Ref TableMachine
      Role: !GetAtt BatchMachineRole.Arn
      Tracing: {Enabled: !If [Traced, true, false]}
      Logging: {Level: ERROR, Destinations: [{CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}}]}

  # Maintains one table, one round after another.
  TableMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-table
      DefinitionUri: statemachine/table.asl.json
      DefinitionSubstitutions:
        SnapshotProbe: !GetAtt SnapshotProbe.Arn
        StartVacuum: !GetAtt StartVacuum.Arn
        RewriteGroups: !GetAtt RewriteGroups.Arn
        ClassifyResult: !GetAtt ClassifyResult.Arn
        PublishMetrics: !GetAtt PublishMetrics.Arn
      Role: !GetAtt TableMachineRole.Arn
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      Tracing: {Enabled: !If [Traced, true, false]}
      Logging: {Level: ERROR, Destinations: [{CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}}]}
      Events:
        # No Catch runs after an abort, a timeout or a States.* failure, so this starts a new execution to clean up.
        CutOff:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                stateMachineArn: [!Ref TableMachine]
                $or:
                  - status: [ABORTED, TIMED_OUT]
                  - status: [FAILED]
                    error: [{prefix: States.}]

  # === 2. Functions, in the order in which a run first calls them.

  # Selects tables and measures them. It changes no table.
  SnapshotProbe:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-snapshot-probe
      CodeUri: functions/handlers/target/deice-tables.zip
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Handler: dev.deice.handlers.SnapshotProbe
      EphemeralStorage: {Size: 10240} # For a listing that outgrows the heap
      Role: !GetAtt SnapshotProbeRole.Arn

  # Decides what follows each round, and polls a running Athena query or Spark job.
  ClassifyResult:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-classify-result
      CodeUri: functions/handlers/target/deice-light.zip
      Handler: dev.deice.handlers.ClassifyResult
      MemorySize: 1769 # The size at which Lambda gives one full processor
      Role: !GetAtt ClassifyResultRole.Arn

  # Runs one round on any engine, and cleans up after the last. No other function commits or deletes.
  StartVacuum:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-start-vacuum
      CodeUri: functions/handlers/target/deice-worker.zip # A commit can read and write delete files
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Handler: dev.deice.handlers.StartVacuum
      EphemeralStorage: {Size: 10240} # For the new positions of a batch's sorted rows
      Role: !GetAtt StartVacuumRole.Arn

  # The compaction worker. It writes new data files, which StartVacuum then commits.
  RewriteGroups:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-rewrite-groups
      CodeUri: functions/handlers/target/deice-worker.zip
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Handler: dev.deice.handlers.RewriteGroups
      MemorySize: !Ref WorkerMemoryMegabytes
      EphemeralStorage: {Size: 10240} # A sort needs three times the size of its file group
      Role: !GetAtt RewriteGroupsRole.Arn
      Environment:
        Variables:
          JAVA_TOOL_OPTIONS: -XX:+TieredCompilation -XX:TieredStopAtLevel=4 # Full JIT compilation, for long work

  # Stores the reports, publishes the metrics and sends the notifications.
  PublishMetrics:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-publish-metrics
      CodeUri: functions/handlers/target/deice-light.zip
      Handler: dev.deice.handlers.PublishMetrics
      MemorySize: 1769
      Role: !GetAtt PublishMetricsRole.Arn
      Environment:
        Variables:
          DEICE_STACK: !Ref AWS::StackName
          DEICE_TOPIC: !If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]
          DEICE_DOCS_BASE_URL: !Ref DocsBaseUrl

  # === 3. What a run uses: the state bucket, the Athena workgroup and the logs.

  # Holds checkpoints, reports and the audit trail. It outlives the stack, because it records what was deleted.
  StateBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption: !If
        - HasStackKey
        - ServerSideEncryptionConfiguration:
            - ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref StackKmsKeyArn}
              BucketKeyEnabled: true
        - !Ref AWS::NoValue
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, Prefix: athena/, ExpirationInDays: 7}
          - {Status: Enabled, Prefix: probes/, ExpirationInDays: 14}
          - {Status: Enabled, Prefix: orders/, ExpirationInDays: 14}
          - {Status: Enabled, Prefix: schedule/, ExpirationInDays: 14}
          - {Status: Enabled, Prefix: compaction/, ExpirationInDays: 14}
          - {Status: Enabled, Prefix: checkpoints/, ExpirationInDays: 30}
          - {Status: Enabled, Prefix: jobs/, ExpirationInDays: 30}
          - {Status: Enabled, Prefix: manifest-cache/, ExpirationInDays: 30}
          - {Status: Enabled, Prefix: audit/, ExpirationInDays: 400}
          - {Status: Enabled, Prefix: reports/, ExpirationInDays: 400}
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}

  StateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref StateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: RefusePlainHttp
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt StateBucket.Arn, !Sub "${StateBucket.Arn}/*"]
            Condition:
              Bool: {"aws:SecureTransport": "false"}

  # Results get the bucket's encryption. A key here could also end up on the files that Athena writes to a table.
  AthenaWorkgroup:
    Type: AWS::Athena::WorkGroup
    Condition: CreatesWorkgroup
    Properties:
      Name: !Ref AWS::StackName
      RecursiveDeleteOption: true
      WorkGroupConfiguration:
        EnforceWorkGroupConfiguration: true
        ResultConfiguration:
          OutputLocation: !Sub s3://${StateBucket}/athena/

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasStackKey, !Ref StackKmsKeyArn, !Ref AWS::NoValue]

  MachineLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/states/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasStackKey, !Ref StackKmsKeyArn, !Ref AWS::NoValue]

  # === 4. Monitoring: notifications, alarms and the dashboard.

  Notifications:
    Type: AWS::SNS::Topic
    Condition: CreatesTopic
    Properties:
      KmsMasterKeyId: !If [HasStackKey, !Ref StackKmsKeyArn, !Ref AWS::NoValue]

  EmailSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties:
      TopicArn: !If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]
      Protocol: email
      Endpoint: !Ref Email

  # The next three alarms watch counts of tables, so they cover a new table from its first probe. They ignore missing
  # data, so they keep their state between probes.
  WarningAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}/warning
      AlarmDescription: !Sub "A probe found a warning on at least one table. The dashboard lists the tables, worst first. ${DocsBaseUrl}docs/runbook.md#warning_tables"
      AlarmActions: [!If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]]
      Namespace: !Ref MetricNamespace
      MetricName: WarningTables
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore

  CriticalAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}/critical
      AlarmDescription: !Sub "At least one table has a critical finding or cannot be read. The dashboard lists the tables, worst first. ${DocsBaseUrl}docs/runbook.md#critical_tables"
      AlarmActions: [!If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]]
      Namespace: !Ref MetricNamespace
      MetricName: CriticalTables
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore

  OverdueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}/maintenance-silence
      AlarmDescription: !Sub "At least one table has had no successful maintenance run for longer than its policy's maintenanceDue. ${DocsBaseUrl}docs/runbook.md#maintenance_overdue"
      AlarmActions: [!If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]]
      Namespace: !Ref MetricNamespace
      MetricName: OverdueTables
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore

  # This alarm notifies when it changes to INSUFFICIENT_DATA. A new alarm starts in that state, so it stays quiet until
  # the first probe has run.
  ProbeSilenceAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Probed
    Properties:
      AlarmName: !Sub ${AWS::StackName}/probe-silence
      AlarmDescription: !Sub "No probe of all the tables has finished for ${ProbeSilenceHours} hours, so the alarms about tables are out of date. ${DocsBaseUrl}docs/runbook.md#probes_silent"
      AlarmActions: [!If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]]
      InsufficientDataActions: [!If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]]
      Namespace: !Ref MetricNamespace
      MetricName: ProbedTables
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 3600
      EvaluationPeriods: !Ref ProbeSilenceHours
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: missing

  # Step Functions publishes this metric itself, so the alarm works even when every function is broken.
  FailedRunAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}/failed-run
      AlarmDescription: !Sub "An execution of ${AWS::StackName} failed. See its error and cause in Step Functions. ${DocsBaseUrl}docs/runbook.md#run_failed"
      AlarmActions: [!If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]]
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref FleetMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching

  # The upper half shows all tables. The lower half shows the one chosen in the Table menu, which replaces db.table.
  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub
        - |
          {"start": "-P1D",
           "variables": [{"type": "property", "property": "Table", "id": "table", "label": "Table", "inputType": "select",
             "search": "{\"${MetricNamespace}\",Table} MetricName=\"SnapshotCount\"", "populateFrom": "Table", "defaultValue": "__FIRST"}],
           "widgets": [
            {"type": "alarm", "width": 24, "height": 2, "properties": {"title": "Alarms", "alarms": [
              "${CriticalAlarm.Arn}", "${WarningAlarm.Arn}", "${FailedRunAlarm.Arn}", "${OverdueAlarm.Arn}"${ProbeSilence}]}},
            {"type": "log", "width": 24, "height": 8, "properties": {
              "title": "Tables, worst first (severity 2 is critical)", "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${FunctionLogs}' | filter ispresent(probed.table) | stats latest(probed.severity) as severity, latest(probed.codes) as codes, latest(probed.metadataBytes) as metadataBytes by probed.table | sort severity desc, metadataBytes desc | limit 100"}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Tables", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "ProbedTables", "Stack", "${AWS::StackName}"],
                ["${MetricNamespace}", "WarningTables", "Stack", "${AWS::StackName}"],
                ["${MetricNamespace}", "CriticalTables", "Stack", "${AWS::StackName}"],
                ["${MetricNamespace}", "EscalatedTables", "Stack", "${AWS::StackName}"],
                ["${MetricNamespace}", "OverdueTables", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Tables maintained each day", "region": "${AWS::Region}", "stat": "Sum", "period": 86400, "metrics": [
                ["${MetricNamespace}", "MaintainedTables", "Stack", "${AWS::StackName}"],
                ["${MetricNamespace}", "FailedTables", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Metadata stored, and bytes reclaimed", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "FleetMetadataBytes", "Stack", "${AWS::StackName}"],
                ["${MetricNamespace}", "FleetReclaimedBytes", "Stack", "${AWS::StackName}"]]}},
            {"type": "text", "width": 24, "height": 1, "properties": {"markdown": "## One table: choose it at the top"}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Severity", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "Severity", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Snapshots", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "SnapshotCount", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Metadata stored", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "MetadataBytes", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Runs each day", "region": "${AWS::Region}", "stat": "Sum", "period": 86400, "metrics": [
                ["${MetricNamespace}", "RunSucceeded", "Table", "db.table"],
                ["${MetricNamespace}", "RunFailed", "Table", "db.table"],
                ["${MetricNamespace}", "Rounds", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Reclaimed each day", "region": "${AWS::Region}", "stat": "Sum", "period": 86400, "metrics": [
                ["${MetricNamespace}", "ReclaimedBytes", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Length of a run", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "Duration", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Shares (metrics: all)", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "MetadataShare", "Table", "db.table"],
                ["${MetricNamespace}", "SmallFileShare", "Table", "db.table"],
                ["${MetricNamespace}", "DeletedShare", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Files (metrics: all)", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "TotalDataFiles", "Table", "db.table"],
                ["${MetricNamespace}", "TotalDeleteFiles", "Table", "db.table"],
                ["${MetricNamespace}", "Manifests", "Table", "db.table"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Commits an hour (metrics: all)", "region": "${AWS::Region}", "stat": "Maximum", "period": 3600, "metrics": [
                ["${MetricNamespace}", "CommitsPerHour", "Table", "db.table"]]}}]}
        - ProbeSilence: !If [Probed, !Sub ', "${ProbeSilenceAlarm.Arn}"', ""]

  # === 5. Probes after a commit, if ProbeOnCommit is true: S3 event -> rule -> queue -> RouteCommits -> FleetMachine.

  # Every Iceberg commit writes a new metadata file.
  CommitRule:
    Type: AWS::Events::Rule
    Condition: ProbedOnCommit
    Properties:
      EventPattern:
        source: [aws.s3]
        detail-type: [Object Created]
        detail:
          bucket: {name: !Ref TableBuckets}
          object: {key: [{suffix: .metadata.json}, {suffix: .metadata.json.gz}]}
      Targets: [{Id: queue, Arn: !GetAtt CommitQueue.Arn}]

  # The file is written before the commit, hence the delay. If an event is lost, the next scheduled probe covers it.
  CommitQueue:
    Type: AWS::SQS::Queue
    Condition: ProbedOnCommit
    Properties:
      DelaySeconds: 30
      VisibilityTimeout: 1200
      MessageRetentionPeriod: 3600
      KmsMasterKeyId: !If [HasStackKey, !Ref StackKmsKeyArn, !Ref AWS::NoValue]

  CommitQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: ProbedOnCommit
    Properties:
      Queues: [!Ref CommitQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt CommitQueue.Arn
            Condition:
              ArnEquals: {"aws:SourceArn": !GetAtt CommitRule.Arn}

  # Finds the tables that the queued files belong to, and starts a probe of them.
  RouteCommits:
    Type: AWS::Serverless::Function
    Condition: ProbedOnCommit
    Properties:
      FunctionName: !Sub ${AWS::StackName}-route-commits
      CodeUri: functions/handlers/target/deice-tables.zip
      VpcConfig: !If [InVpc, {SubnetIds: !Ref VpcSubnetIds, SecurityGroupIds: !Ref VpcSecurityGroupIds}, !Ref AWS::NoValue]
      Handler: dev.deice.handlers.RouteCommits
      Role: !GetAtt RouteCommitsRole.Arn
      Environment:
        Variables:
          DEICE_FLEET_MACHINE: !Ref FleetMachine
      Events:
        Commits:
          Type: SQS
          Properties:
            Queue: !GetAtt CommitQueue.Arn
            BatchSize: 500
            MaximumBatchingWindowInSeconds: 300
            ScalingConfig: {MaximumConcurrency: 2}

  # === 6. Permissions of the state machines: two shared policies, then one role for each machine.

  # Step Functions requires Resource "*" for its log and trace actions.
  MachineTelemetry:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: DeliverLogs
            Effect: Allow
            Action:
              - logs:CreateLogDelivery
              - logs:GetLogDelivery
              - logs:UpdateLogDelivery
              - logs:DeleteLogDelivery
              - logs:ListLogDeliveries
              - logs:CreateLogStream
              - logs:PutLogEvents
              - logs:PutResourcePolicy
              - logs:DescribeResourcePolicies
              - logs:DescribeLogGroups
            Resource: "*"
          - !If
            - Traced
            - Sid: WriteTraces
              Effect: Allow
              Action: [xray:PutTraceSegments, xray:PutTelemetryRecords, xray:GetSamplingRules, xray:GetSamplingTargets]
              Resource: "*"
            - !Ref AWS::NoValue
          - !If [HasStackKey, {Sid: UseStackKey, Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: !Ref StackKmsKeyArn}, !Ref AWS::NoValue]

  # Lets a machine start TableMachine and wait for it.
  RunTables:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: StartTables, Effect: Allow, Action: states:StartExecution, Resource: !Ref TableMachine}
          - Sid: FollowTables
            Effect: Allow
            Action: [states:DescribeExecution, states:StopExecution]
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${TableMachine.Name}:*
          # Step Functions creates this rule to learn when a nested execution has ended.
          - Sid: WaitForNestedExecutions
            Effect: Allow
            Action: [events:PutRule, events:PutTargets, events:DescribeRule]
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/StepFunctionsGetEventsForStepFunctionsExecutionRule

  FleetMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref MachineTelemetry, !Ref RunTables]
      Policies:
        - PolicyName: RunFleet
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: InvokeFunctions
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource: [!GetAtt SnapshotProbe.Arn, !GetAtt PublishMetrics.Arn]
              - Sid: StartBatchesAndRepairs
                Effect: Allow
                Action: states:StartExecution
                Resource:
                  - !Ref BatchMachine
                  - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}
              - Sid: FollowBatches
                Effect: Allow
                Action: [states:DescribeExecution, states:StopExecution]
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${BatchMachine.Name}:*

  BatchMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref MachineTelemetry, !Ref RunTables]
      Policies:
        - PolicyName: InvokeFunctions
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Sid: InvokeFunctions, Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt SnapshotProbe.Arn}

  TableMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref MachineTelemetry]
      Policies:
        - PolicyName: InvokeFunctions
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: InvokeFunctions
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt SnapshotProbe.Arn
                  - !GetAtt StartVacuum.Arn
                  - !GetAtt RewriteGroups.Arn
                  - !GetAtt ClassifyResult.Arn
                  - !GetAtt PublishMetrics.Arn

  # === 7. Permissions of the functions: three shared policies, then one role for each function.

  # Logs, traces and the stack's key, for every function.
  FunctionTelemetry:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: WriteLogs, Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt FunctionLogs.Arn}
          - !If [Traced, {Sid: WriteTraces, Effect: Allow, Action: [xray:PutTraceSegments, xray:PutTelemetryRecords], Resource: "*"}, !Ref AWS::NoValue]
          - !If [HasStackKey, {Sid: UseStackKey, Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: !Ref StackKmsKeyArn}, !Ref AWS::NoValue]

  # What a function needs to open a table: the secret, the assumed role, the table bucket and the VPC, where set.
  ConnectToTables:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Without s3:ListBucket, S3 answers 403 instead of 404 for a key that does not exist.
          - {Sid: TellAbsentFromForbidden, Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt StateBucket.Arn}
          - !If [HasSecret, {Sid: ReadSecret, Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref CatalogSecretArn}, !Ref AWS::NoValue]
          - !If [AssumesRole, {Sid: AssumeRole, Effect: Allow, Action: sts:AssumeRole, Resource: !Ref AssumeRoleArn}, !Ref AWS::NoValue]
          - !If
            - OnTableBucket
            - Sid: ReadTableBucket
              Effect: Allow
              Action: [s3tables:GetTableBucket, s3tables:ListNamespaces, s3tables:ListTables, s3tables:GetTableMetadataLocation, s3tables:GetTableData]
              Resource: [!Ref Catalog, !Sub "${Catalog}/table/*"]
            - !Ref AWS::NoValue
          - !If
            - InVpc
            - Sid: JoinTheVpc
              Effect: Allow
              Action:
                - ec2:CreateNetworkInterface
                - ec2:DescribeNetworkInterfaces
                - ec2:DescribeSubnets
                - ec2:DeleteNetworkInterface
                - ec2:AssignPrivateIpAddresses
                - ec2:UnassignPrivateIpAddresses
              Resource: "*"
            - !Ref AWS::NoValue

  # Read access to the catalog, the tables and the policy file. CloudFormation cannot map over a list, so here and below
  # !Join, !Sub and !Split turn a list of names, [a, b], into ARNs, [arn:aws:s3:::a/*, arn:aws:s3:::b/*].
  ReadTables:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # The whole catalog is read, to expand patterns and to find tables that share a location.
          - Sid: ListDatabases
            Effect: Allow
            Action: glue:GetDatabases
            Resource:
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/*
          - Sid: ReadCatalog
            Effect: Allow
            Action: [glue:GetTables, glue:GetTable]
            Resource:
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/*
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/*
          - Sid: ListTables
            Effect: Allow
            Action: s3:ListBucket
            Resource: !Split [",", !Sub ["arn:aws:s3:::${All}", {All: !Join [",arn:aws:s3:::", !Ref TableBuckets]}]]
          - Sid: ReadTables
            Effect: Allow
            Action: s3:GetObject
            Resource: !Split [",", !Sub ["arn:aws:s3:::${All}/*", {All: !Join ["/*,arn:aws:s3:::", !Ref TableBuckets]}]]
          - !If [HasInventory, {Sid: ReadInventory, Effect: Allow, Action: s3:GetObject, Resource: !Sub "arn:${AWS::Partition}:s3:::${InventoryLocation}*"}, !Ref AWS::NoValue]
          - !If
            - HasInventory
            - Sid: FindInventory
              Effect: Allow
              Action: s3:ListBucket
              Resource: !Sub ["arn:${AWS::Partition}:s3:::${Bucket}", {Bucket: !Select [0, !Split ["/", !Ref InventoryLocation]]}]
            - !Ref AWS::NoValue
          - !If [HasPolicyFile, {Sid: ReadPolicy, Effect: Allow, Action: s3:GetObject, Resource: !Sub "arn:${AWS::Partition}:s3:::${PolicyFile}"}, !Ref AWS::NoValue]
          - !If [HasKmsKeys, {Sid: Decrypt, Effect: Allow, Action: kms:Decrypt, Resource: !Ref KmsKeyArns}, !Ref AWS::NoValue]

  SnapshotProbeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref FunctionTelemetry, !Ref ConnectToTables, !Ref ReadTables]
      Policies:
        - PolicyName: KeepOrdersAndProbes
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: KeepRequestsAndProbes
                Effect: Allow
                Action: [s3:PutObject, s3:GetObject]
                Resource:
                  - !Sub ${StateBucket.Arn}/orders/*
                  - !Sub ${StateBucket.Arn}/probes/*
                  - !Sub ${StateBucket.Arn}/manifest-cache/probe/*
              - Sid: ReadState
                Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ${StateBucket.Arn}/checkpoints/*
                  - !Sub ${StateBucket.Arn}/history/*
                  - !Sub ${StateBucket.Arn}/schedule/*
                  - !Sub ${StateBucket.Arn}/manifest-cache/run/*

  ClassifyResultRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref FunctionTelemetry]
      Policies:
        - PolicyName: WatchQueries
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - !If
                - HasSpark
                - Sid: WatchSpark
                  Effect: Allow
                  Action: emr-serverless:GetJobRun
                  Resource: !Sub arn:${AWS::Partition}:emr-serverless:${AWS::Region}:${AWS::AccountId}:/applications/${SparkApplicationId}/jobruns/*
                - !Ref AWS::NoValue
              - Sid: WatchQueries
                Effect: Allow
                Action: athena:GetQueryExecution
                Resource: !Sub
                  - arn:${AWS::Partition}:athena:${AWS::Region}:${AWS::AccountId}:workgroup/${Name}
                  - Name: !If [CreatesWorkgroup, !Ref AthenaWorkgroup, !Ref Workgroup]

  # The only role that can commit or delete. Athena uses it too, because a query runs with its caller's role.
  StartVacuumRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref FunctionTelemetry, !Ref ConnectToTables, !Ref ReadTables]
      Policies:
        - PolicyName: MaintainTables
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # Glue checks a commit against the catalog and the database as well as the table.
              - Sid: CommitInTheCatalog
                Effect: Allow
                Action: glue:UpdateTable
                Resource:
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/*
              # Turns each db.table of Tables into arn:aws:glue:*:*:table/db/table.
              - Sid: CommitToTables
                Effect: Allow
                Action: glue:UpdateTable
                Resource: !Split
                  - ","
                  - !Sub
                    - arn:aws:glue:*:*:table/${All}
                    - All: !Join ["/", !Split [".", !Join [",arn:aws:glue:*:*:table/", !Ref Tables]]]
              - Sid: WriteMetadata
                Effect: Allow
                Action: !If [SetsAcl, [s3:PutObject, s3:PutObjectAcl], s3:PutObject]
                Resource: !If
                  - HasPrefixes
                  - !Split [",", !Sub ["arn:aws:s3:::${All}*metadata/*", {All: !Join ["*metadata/*,arn:aws:s3:::", !Ref TablePrefixes]}]]
                  - !Split [",", !Sub ["arn:aws:s3:::${All}/*metadata/*", {All: !Join ["/*metadata/*,arn:aws:s3:::", !Ref TableBuckets]}]]
              # The deletes that a writer makes during a rewrite are written again for its outputs.
              - Sid: WriteCarriedDeletes
                Effect: Allow
                Action: !If [SetsAcl, [s3:PutObject, s3:PutObjectAcl], s3:PutObject]
                Resource: !If
                  - HasPrefixes
                  - !Split [",", !Sub ["arn:aws:s3:::${All}*deice-*-deletes.*", {All: !Join ["*deice-*-deletes.*,arn:aws:s3:::", !Ref TablePrefixes]}]]
                  - !Split [",", !Sub ["arn:aws:s3:::${All}/*deice-*-deletes.*", {All: !Join ["/*deice-*-deletes.*,arn:aws:s3:::", !Ref TableBuckets]}]]
              - Sid: Delete
                Effect: Allow
                Action: s3:DeleteObject
                Resource: !If
                  - HasPrefixes
                  - !Split [",", !Sub ["arn:aws:s3:::${All}*", {All: !Join ["*,arn:aws:s3:::", !Ref TablePrefixes]}]]
                  - !Split [",", !Sub ["arn:aws:s3:::${All}/*", {All: !Join ["/*,arn:aws:s3:::", !Ref TableBuckets]}]]
              - Sid: ReadState
                Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ${StateBucket.Arn}/checkpoints/*
                  - !Sub ${StateBucket.Arn}/jobs/*
              - Sid: WriteState
                Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ${StateBucket.Arn}/audit/*
                  - !Sub ${StateBucket.Arn}/checkpoints/*
                  - !Sub ${StateBucket.Arn}/jobs/*
              - {Sid: KeepPlans, Effect: Allow, Action: [s3:PutObject, s3:GetObject], Resource: !Sub "${StateBucket.Arn}/compaction/*"}
              - {Sid: KeepManifestCache, Effect: Allow, Action: [s3:PutObject, s3:GetObject], Resource: !Sub "${StateBucket.Arn}/manifest-cache/*"}
              - !If
                - AthenaCompacts
                - Sid: AthenaWritesData
                  Effect: Allow
                  Action: [s3:PutObject, s3:AbortMultipartUpload]
                  Resource: !If
                    - HasPrefixes
                    - !Split [",", !Sub ["arn:aws:s3:::${All}*", {All: !Join ["*,arn:aws:s3:::", !Ref TablePrefixes]}]]
                    - !Split [",", !Sub ["arn:aws:s3:::${All}/*", {All: !Join ["/*,arn:aws:s3:::", !Ref TableBuckets]}]]
                - !Ref AWS::NoValue
              - Sid: RunQueries
                Effect: Allow
                Action: [athena:StartQueryExecution, athena:GetQueryExecution, athena:StopQueryExecution, athena:GetWorkGroup]
                Resource: !Sub
                  - arn:${AWS::Partition}:athena:${AWS::Region}:${AWS::AccountId}:workgroup/${Name}
                  - Name: !If [CreatesWorkgroup, !Ref AthenaWorkgroup, !Ref Workgroup]
              - Sid: AthenaFindsTheTable
                Effect: Allow
                Action: glue:GetDatabase
                Resource:
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/*
              - Sid: AthenaFindsItsResults
                Effect: Allow
                Action: [s3:GetBucketLocation, s3:ListBucket, s3:ListBucketMultipartUploads]
                Resource: !If
                  - HasWorkgroupOutput
                  - !Sub ["arn:${AWS::Partition}:s3:::${Bucket}", {Bucket: !Select [0, !Split ["/", !Ref WorkgroupOutput]]}]
                  - !GetAtt StateBucket.Arn
              - Sid: AthenaWritesItsResults
                Effect: Allow
                Action: [s3:PutObject, s3:GetObject, s3:AbortMultipartUpload, s3:ListMultipartUploadParts]
                Resource: !If
                  - HasWorkgroupOutput
                  - !Sub arn:${AWS::Partition}:s3:::${WorkgroupOutput}*
                  - !Sub ${StateBucket.Arn}/athena/*
              - !If [HasKmsKeys, {Sid: Encrypt, Effect: Allow, Action: [kms:GenerateDataKey, kms:Encrypt], Resource: !Ref KmsKeyArns}, !Ref AWS::NoValue]
              - !If
                - HasSparkRole
                - Sid: PassSparksRole
                  Effect: Allow
                  Action: iam:PassRole
                  Resource: !Ref SparkRoleArn
                  Condition:
                    StringEquals: {"iam:PassedToService": emr-serverless.amazonaws.com}
                - !Ref AWS::NoValue
        - !If
          - HasSpark
          - PolicyName: RunSparkJobs
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - {Sid: KeepSparksFiles, Effect: Allow, Action: [s3:PutObject, s3:GetObject], Resource: !Sub "${StateBucket.Arn}/spark/*"}
                - Sid: StartSpark
                  Effect: Allow
                  Action: emr-serverless:StartJobRun
                  Resource: !Sub arn:${AWS::Partition}:emr-serverless:${AWS::Region}:${AWS::AccountId}:/applications/${SparkApplicationId}
                - Sid: CancelSpark
                  Effect: Allow
                  Action: [emr-serverless:GetJobRun, emr-serverless:CancelJobRun]
                  Resource: !Sub arn:${AWS::Partition}:emr-serverless:${AWS::Region}:${AWS::AccountId}:/applications/${SparkApplicationId}/jobruns/*
          - !Ref AWS::NoValue

  # It can read tables and write files, but can neither commit nor delete.
  RewriteGroupsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref FunctionTelemetry, !Ref ConnectToTables]
      Policies:
        - PolicyName: RewriteGroups
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: FindTheTable
                Effect: Allow
                Action: glue:GetTable
                Resource:
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/*
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/*
              - Sid: ReadTables
                Effect: Allow
                Action: s3:GetObject
                Resource: !Split [",", !Sub ["arn:aws:s3:::${All}/*", {All: !Join ["/*,arn:aws:s3:::", !Ref TableBuckets]}]]
              - Sid: WriteData
                Effect: Allow
                Action: !If
                  - SetsAcl
                  - [s3:PutObject, s3:AbortMultipartUpload, s3:PutObjectAcl]
                  - [s3:PutObject, s3:AbortMultipartUpload]
                Resource: !If
                  - HasPrefixes
                  - !Split [",", !Sub ["arn:aws:s3:::${All}*", {All: !Join ["*,arn:aws:s3:::", !Ref TablePrefixes]}]]
                  - !Split [",", !Sub ["arn:aws:s3:::${All}/*", {All: !Join ["/*,arn:aws:s3:::", !Ref TableBuckets]}]]
              - {Sid: KeepResults, Effect: Allow, Action: [s3:PutObject, s3:GetObject], Resource: !Sub "${StateBucket.Arn}/compaction/*"}
              - Sid: TellAbsentFromForbidden
                Effect: Allow
                Action: s3:ListBucket
                Resource: !Split [",", !Sub ["arn:aws:s3:::${All}", {All: !Join [",arn:aws:s3:::", !Ref TableBuckets]}]]
              - !If [HasKmsKeys, {Sid: UseKeys, Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: !Ref KmsKeyArns}, !Ref AWS::NoValue]

  PublishMetricsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref FunctionTelemetry]
      Policies:
        - PolicyName: Publish
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: PublishMetrics
                Effect: Allow
                Action: cloudwatch:PutMetricData
                Resource: "*"
                Condition:
                  StringEquals: {"cloudwatch:namespace": !Ref MetricNamespace}
              - Sid: KeepReports
                Effect: Allow
                Action: [s3:PutObject, s3:GetObject]
                Resource:
                  - !Sub ${StateBucket.Arn}/history/*
                  - !Sub ${StateBucket.Arn}/orders/*
                  - !Sub ${StateBucket.Arn}/probes/*
                  - !Sub ${StateBucket.Arn}/reports/*
                  - !Sub ${StateBucket.Arn}/schedule/*
                  - !Sub ${StateBucket.Arn}/watch/*
              - {Sid: Notify, Effect: Allow, Action: sns:Publish, Resource: !If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]}
              # For an encrypted NotificationTopicArn, and for state that an earlier StackKmsKeyArn encrypted.
              - !If
                - HasKmsKeys
                - Sid: UseKeys
                  Effect: Allow
                  Action: [kms:Decrypt, kms:GenerateDataKey]
                  Resource: !Ref KmsKeyArns
                  Condition:
                    StringEquals:
                      "kms:ViaService": [!Sub "sns.${AWS::Region}.amazonaws.com", !Sub "s3.${AWS::Region}.amazonaws.com"]
                - !Ref AWS::NoValue
              - {Sid: TellAbsentFromForbidden, Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt StateBucket.Arn}

  RouteCommitsRole:
    Type: AWS::IAM::Role
    Condition: ProbedOnCommit
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref FunctionTelemetry, !Ref ConnectToTables, !Ref ReadTables]
      Policies:
        - PolicyName: RouteCommits
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: TakeCommits
                Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt CommitQueue.Arn
              - {Sid: ReadState, Effect: Allow, Action: s3:GetObject, Resource: !Sub "${StateBucket.Arn}/history/*"}
              # Records when each table was last probed, so that a busy table is not probed at every commit.
              - {Sid: Debounce, Effect: Allow, Action: [s3:PutObject, s3:GetObject], Resource: !Sub "${StateBucket.Arn}/triggers/*"}
              - {Sid: StartProbes, Effect: Allow, Action: states:StartExecution, Resource: !Ref FleetMachine}

Outputs:
  StateMachine:
    Description: 'The state machine that runs maintenance. Start it with {} or {"table": "db.t"}'
    Value: !Ref FleetMachine
  StateBucket:
    Description: The bucket that holds the reports and the audit trail
    Value: !Ref StateBucket
  Notifications:
    Description: The SNS topic for findings, failures and alarms
    Value: !If [CreatesTopic, !Ref Notifications, !Ref NotificationTopicArn]
  Dashboard:
    Description: The CloudWatch dashboard
    Value: !Ref Dashboard
  # The functions' roles, for bucket policies, key policies, trust policies and Lake Formation grants.
  SnapshotProbeRoleArn:
    Description: The role that reads the catalog and the tables
    Value: !GetAtt SnapshotProbeRole.Arn
  StartVacuumRoleArn:
    Description: The role that commits to the tables and deletes their files. Athena acts with it too
    Value: !GetAtt StartVacuumRole.Arn
  RewriteGroupsRoleArn:
    Description: The role that reads the tables and writes new data files
    Value: !GetAtt RewriteGroupsRole.Arn
  ClassifyResultRoleArn:
    Description: The role that watches queries and Spark jobs. It has no access to the tables
    Value: !GetAtt ClassifyResultRole.Arn
  PublishMetricsRoleArn:
    Description: The role that stores reports and publishes to the topic. It has no access to the tables
    Value: !GetAtt PublishMetricsRole.Arn
  RouteCommitsRoleArn:
    Description: The role that reads the catalog and the tables after a commit
    Condition: ProbedOnCommit
    Value: !GetAtt RouteCommitsRole.Arn
