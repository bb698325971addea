# Every key, and none at its default but for engine, inventory and branch.
include: ["db.*"]
exclude: ["db.tmp_*"]
rules:
  - tables: [db.t]
    keepSnapshots: 3
engine: native
steps: ttl, compact, manifests, analyze, tag, expire, sweep
maxRounds: 50
timeLimit: 6h
roundTime: 5m
retain: 1 week
keepSnapshots: 2
keepMetadata: 20
orphanAge: P4D
metadataGrace: 90m
deleteAfterCommit: true
maxOrphanShare: 40%
maxOrphanFileShare: 0.8
orphanFloor: 10
retiredFlinkJobs: all
strategy: sort
sortBy: side desc nulls last, id
where: id > 0
targetFileSize: 128MiB
minFileSize: 64MB
maxFileSize: 0.5GB
minInputFiles: 2
deleteFileThreshold: 3
deleteRatioThreshold: 10%
overlapThreshold: 3
rewriteAll: true
quietPeriod: 0s
maxGroupSize: 1GB
maxCompactSize: 20GB
maxCompactFiles: 1000
compactOrder: files-desc
outputSpec: 0
acceptMilliseconds: true
maintenanceDue: 36h
metadataWarning: 32MB
metadataCritical: 2GB
growthWarning: 10GB
snapshotsWarning: 500
filesWarning: 250
manifestsWarning: 50
deletedWarning: 20%
overlapWarning: 8
orphansWarning: 100MB
criticalFactor: 5
writerSilence: none
repair: false
repairCooldown: 12h
metrics: all
inventory: none
retiredWriters: "airflow.*"
convertEqualityDeletes: false
branch: main
ttl: 90d
ttlColumn: id
ttlFormat: epoch-days
keepDaily: 7
keepWeekly: 4
keepMonthly: 6
refAgeWarning: 45d
