<script setup>
import { ref, watchEffect } from "vue";
import { useRoute } from "vue-router";

const route = useRoute();
const page = ref(null);
watchEffect(async () => (page.value = await (await fetch(`/api${route.path}`)).json()));
</script>

<template>
  <header><RouterLink to="/">Notes</RouterLink></header>
  <template v-if="page">
    <main>
      <h1>{{ page.title }}</h1>
      <p v-for="text in page.paragraphs" :key="text">{{ text }}</p>
    </main>
    <nav><RouterLink v-for="to in page.links" :key="to" :to="to">{{ to }}</RouterLink></nav>
  </template>
  <p v-else>Loading...</p>
</template>

<style scoped>
main { max-width: 40em; }
</style>
