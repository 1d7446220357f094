package web_test

var manifestRoutes = map[string]guardedRoute{
	"GET" + ofAgent + "/export": {rank: namespaceAdmin, status: ok},
	"POST" + inNamespace + "/apply": {
		rank: namespaceAdmin, status: ok,
		body: `{"files":[{"name":"a.yaml","content":"kind: Agent\nname: A$unique\nconfiguration: {}"}]}`,
	},
}
