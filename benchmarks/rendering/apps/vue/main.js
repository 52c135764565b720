// Routes after a #. The article's code, its style and its data are all loaded late.
import { createApp } from "vue";
import { createRouter, createWebHashHistory, RouterView } from "vue-router";

const routes = [{ path: "/:parts(.*)*", component: () => import("./Article.vue") }];
createApp(RouterView).use(createRouter({ history: createWebHashHistory(), routes })).mount("#app");
