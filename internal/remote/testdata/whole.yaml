apiVersion: berth/v1
kind: CredentialSource
name: Owl key
type: openai-compatible
baseUrl: http://127.0.0.1:9/v1
secret: Model key
---
apiVersion: berth/v1
kind: MCPServer
name: "@acme/notes.v2"
description: Notes
url: http://127.0.0.1:9/mcp
secret: Notes token
---
apiVersion: berth/v1
kind: Repository
name: api
description: Our API
url: http://127.0.0.1:9/acme/api
allowedProfiles:
  - git-read
  - git-write
secret: Git token
username: bot
setupScript: |-
  npm ci
  npm run build
runScript: npm start
---
apiVersion: berth/v1
kind: Agent
name: Café 翻译
harnessAuth:
  method: credential_source
  credentialSource: Owl key
configuration:
  models:
    providers:
      local:
        baseUrl: http://127.0.0.1:9/v1
        api: openai-completions
        models:
          - id: acme/owl-3:8b-free
            name: "<b>&\""
  agents:
    defaults:
      model: local/acme/owl-3:8b-free
      params:
        seed: 9007199254740993
        temperature: 1.10
        user: "1190000000000000123"
        stop:
          - "no"
          - "D:\\data\\\"x\""
          - null
        extra: {}
secretBindings:
  SEARCH_KEY: Search key
plugins:
  memory-wiki:
    enabled: false
mcpServers:
  "@acme/notes.v2":
    enabled: true
    tools:
      erase:
        enabled: false
repositoryAccess:
  defaultProfile: git-read
  repositories:
    - repositoryRef: api
      profile: git-write
managerPermissions:
  agent_manager: ask
nativeAdmin: true
monthlyTokens: 5000000
workspaceFiles:
  AGENTS.md: |
    # Rules 🦀

    Be brief.
  IDENTITY.md: No line end
  SOUL.md: ""
  USER.md: "\n  Starts blank\n\n"
